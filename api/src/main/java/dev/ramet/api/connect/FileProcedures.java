package dev.ramet.api.connect;

import static dev.ramet.api.connect.Fields.cursor;
import static dev.ramet.api.connect.Fields.limit;
import static dev.ramet.api.connect.Fields.setIfGiven;
import static dev.ramet.api.connect.Fields.timestamp;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.GuestFolders;
import dev.ramet.activities.guest.GuestWatches;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Scope;
import dev.ramet.api.rest.FoldersResource;
import dev.ramet.proto.v1.FileEventType;
import dev.ramet.proto.v1.FileInfo;
import dev.ramet.proto.v1.FileServiceGrpc;
import dev.ramet.proto.v1.FileType;
import dev.ramet.proto.v1.ListFilesRequest;
import dev.ramet.proto.v1.ListFilesResponse;
import dev.ramet.proto.v1.MoveFileRequest;
import dev.ramet.proto.v1.MoveFileResponse;
import dev.ramet.proto.v1.ReadFileRequest;
import dev.ramet.proto.v1.ReadFileResponse;
import dev.ramet.proto.v1.RemoveFileRequest;
import dev.ramet.proto.v1.RemoveFileResponse;
import dev.ramet.proto.v1.StatFileRequest;
import dev.ramet.proto.v1.StatFileResponse;
import dev.ramet.proto.v1.WatchFilesRequest;
import dev.ramet.proto.v1.WatchFilesResponse;
import dev.ramet.proto.v1.WriteFileRequest;
import dev.ramet.proto.v1.WriteFileResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.springframework.stereotype.Component;

/** ramet.v1.FileService. */
@Component
final class FileProcedures {
    private final Access access;
    private final Guests guests;

    /** Sends each write as a message. */
    private static final class Pieces extends OutputStream {
        private final Consumer<ReadFileResponse> sink;

        Pieces(Consumer<ReadFileResponse> sink) {
            this.sink = sink;
        }

        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int start, int length) {
            sink.accept(ReadFileResponse.newBuilder()
                    .setData(ByteString.copyFrom(bytes, start, length))
                    .build());
        }
    }

    FileProcedures(Access access, Guests guests) {
        this.access = access;
        this.guests = guests;
    }

    List<Procedure<?, ?>> all() {
        return List.of(
                Procedure.mutation(FileServiceGrpc.getWriteFileMethod(), Scope.FILES, this::write),
                Procedure.stream(FileServiceGrpc.getReadFileMethod(), Scope.FILES, this::read),
                Procedure.read(FileServiceGrpc.getStatFileMethod(), Scope.FILES, this::stat),
                Procedure.read(FileServiceGrpc.getListFilesMethod(), Scope.FILES, this::list),
                Procedure.mutation(FileServiceGrpc.getMoveFileMethod(), Scope.FILES, this::move),
                Procedure.mutation(FileServiceGrpc.getRemoveFileMethod(), Scope.FILES, this::remove),
                Procedure.stream(FileServiceGrpc.getWatchFilesMethod(), Scope.FILES, this::watch));
    }

    private WriteFileResponse write(Call call, WriteFileRequest request) {
        try {
            guests.filesOf(access.resolve(call.caller(), request.getSandboxId()))
                    .write(
                            call.idempotencyKey(),
                            request.getPath(),
                            request.getData().newInput());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return WriteFileResponse.getDefaultInstance();
    }

    private Feed<ReadFileResponse> read(Call call, ReadFileRequest request) {
        GuestFiles.Download download = guests.filesOf(access.resolve(call.caller(), request.getSandboxId()))
                .read(request.getPath());
        return sink -> {
            try {
                download.writeTo(new Pieces(sink));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }

    private StatFileResponse stat(Call call, StatFileRequest request) {
        var file = FoldersResource.FileInfo.of(
                foldersOf(call, request.getSandboxId()).stat(request.getPath()));
        return StatFileResponse.newBuilder().setFile(infoOf(file)).build();
    }

    private ListFilesResponse list(Call call, ListFilesRequest request) {
        var page = FoldersResource.FilePage.read(
                foldersOf(call, request.getSandboxId()),
                request.hasPath() ? request.getPath() : ".",
                limit(request.hasLimit(), request.getLimit()),
                cursor(request.getCursor()));
        return ListFilesResponse.newBuilder()
                .addAllEntries(
                        page.entries().stream().map(FileProcedures::infoOf).toList())
                .setNextCursor(requireNonNullElse(page.nextCursor(), ""))
                .build();
    }

    private MoveFileResponse move(Call call, MoveFileRequest request) {
        foldersOf(call, request.getSandboxId()).move(call.idempotencyKey(), request.getPath(), request.getTo());
        return MoveFileResponse.getDefaultInstance();
    }

    private RemoveFileResponse remove(Call call, RemoveFileRequest request) {
        foldersOf(call, request.getSandboxId())
                .remove(call.idempotencyKey(), request.getPath(), request.getRecursive());
        return RemoveFileResponse.getDefaultInstance();
    }

    private Feed<WatchFilesResponse> watch(Call call, WatchFilesRequest request) {
        GuestWatches watches = guests.watchesOf(access.resolve(call.caller(), request.getSandboxId()));
        // The watch is this call's own, so no key may lead another call to it.
        String key = Ids.newSecret();
        // First, since a start that fails may have begun it.
        call.closeAfterResponse(() -> watches.stop(watches.idOf(key)));
        GuestWatches.Started watch =
                watches.start(key, request.hasPath() ? request.getPath() : ".", request.getRecursive());
        return sink -> {
            GuestWatches.Events page = new GuestWatches.Events(List.of(), watch.nextOffset(), false);
            while (!page.ended()) {
                sink.accept(changesOf(page));
                // A paused sandbox is not called, so nothing else would meet the deadline.
                call.requireTime();
                page = watches.events(watch.watchId(), page.nextOffset(), Feed.BEAT_SECONDS);
                call.recheckCredential();
            }
        };
    }

    private GuestFolders foldersOf(Call call, String idOrName) {
        return guests.foldersOf(access.resolve(call.caller(), idOrName));
    }

    private static FileInfo infoOf(FoldersResource.FileInfo file) {
        FileInfo.Builder info = FileInfo.newBuilder()
                .setName(file.name())
                .setType(FileType.valueOf("FILE_TYPE_" + file.type().toUpperCase(Locale.ROOT)))
                .setSize(file.size())
                .setMode(file.mode())
                .setUid((int) file.uid())
                .setGid((int) file.gid())
                .setModifiedAt(timestamp(file.modifiedAt()));
        setIfGiven(file.linkTarget(), info::setLinkTarget);
        return info.build();
    }

    private static WatchFilesResponse changesOf(GuestWatches.Events page) {
        WatchFilesResponse.Builder changes = WatchFilesResponse.newBuilder();
        page.changes()
                .forEach(event -> changes.addEventsBuilder()
                        .setType(FileEventType.valueOf(
                                "FILE_EVENT_TYPE_" + event.getType().name()))
                        .setPath(event.getPath().toStringUtf8()));
        return changes.build();
    }
}
