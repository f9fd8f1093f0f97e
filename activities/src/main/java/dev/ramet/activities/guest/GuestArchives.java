package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestStream.RefusedException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.BuildStep;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.FileTask;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Whole trees into and out of one sandbox, as tar archives that only the guest and the client read. */
public final class GuestArchives {

    private static final int MAX_TRIES_PER_KEY = 100;

    /** More than a response holds back, even when it is flushed. */
    private static final int START_BYTES = 16 * 1024;

    private final GuestLink link;

    GuestArchives(GuestLink link) {
        this.link = link;
    }

    /** A try that broke off has used up its process, so a key has a row of them. None follows one that succeeded. */
    public void unpack(String idempotencyKey, @Nullable String path, InputStream archive) throws IOException {
        FileTask.Builder task = FileTaskRun.on(path).setUnpack(true);
        for (int number = 0; number < MAX_TRIES_PER_KEY; number++) {
            String id = Ids.derive("ft", link.sandboxId(), idempotencyKey, Integer.toString(number));
            boolean isNew = !GuestProcesses.exists(link, id);
            FileTaskRun run = new FileTaskRun(link, id).start(task);
            if (isNew) {
                feed(run, archive);
                return;
            }
            run.stream().close();
            if (run.endsQuietly()) {
                archive.transferTo(OutputStream.nullOutputStream());
                return;
            }
        }
        throw new ProblemException(
                ProblemCode.CONFLICT,
                "%d uploads under this idempotency key have failed. Use a new one.".formatted(MAX_TRIES_PER_KEY));
    }

    static void feed(FileTaskRun run, InputStream archive) throws IOException {
        GuestStream stream = run.stream();
        try {
            byte[] piece = archive.readNBytes(GuestStream.MAX_PIECE_BYTES);
            while (piece.length > 0) {
                stream.write(UnsafeByteOperations.unsafeWrap(piece));
                piece = archive.readNBytes(GuestStream.MAX_PIECE_BYTES);
            }
            stream.endWriting();
            var _ = run.result();
        } catch (RefusedException refusal) {
            throw refusal.code() == Failure.Code.EXHAUSTED
                    ? new ProblemException(ProblemCode.SANDBOX_FULL, "The guest has no memory for this upload.")
                    : run.explainLostStream();
        } finally {
            stream.close();
        }
    }

    /** Reads the start at once, so that a missing path or an early failure is refused before any of a response is sent. */
    public GuestFiles.Download pack(@Nullable String path) {
        return pack(FileTaskRun.on(path).setPack(true));
    }

    /** Keeps hard links, and leaves out what is the kernel's or the agent's. */
    public GuestFiles.Download packForBuild(String path) {
        return pack(FileTaskRun.on(path).setBuild(BuildStep.newBuilder().setPack(true)));
    }

    private GuestFiles.Download pack(FileTask.Builder task) {
        FileTaskRun run = new FileTaskRun(link, Ids.derive("ft", Ids.newSecret())).start(task);
        ArchivePieces pieces = new ArchivePieces(run);
        ByteString start = ByteString.EMPTY;
        while (start.size() < START_BYTES) {
            ByteString piece = pieces.next();
            if (piece.isEmpty()) {
                return start::writeTo;
            }
            start = start.concat(piece);
        }
        ByteString first = start;
        return sink -> {
            try (pieces) {
                for (ByteString piece = first; !piece.isEmpty(); piece = pieces.next()) {
                    piece.writeTo(sink);
                    // The last piece before a failure may say why.
                    sink.flush();
                }
            }
        };
    }
}
