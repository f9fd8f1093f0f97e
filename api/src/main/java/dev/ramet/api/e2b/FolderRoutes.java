package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestFolders;
import dev.ramet.api.access.Scope;
import dev.ramet.proto.guest.FileEntry;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Looks at files, and rearranges them. */
@Component
final class FolderRoutes implements E2bResource.Part {
    private static final int PAGE = 1000;
    private static final int MAX_ENTRIES = 20_000;
    private static final int MAX_LISTED_CHARS = 8 * 1024 * 1024;

    private final Workplaces workplaces;

    record Named(@Nullable String path) {}

    record Listing(@Nullable String path, @Nullable Integer depth) {}

    record Move(@Nullable String source, @Nullable String destination) {}

    /** One listing, which is answered whole and so has a bound. */
    private static final class Walk {
        final List<ObjectNode> found = new ArrayList<>();
        private final GuestFolders folders;
        private final Entries entries;
        private long chars;

        Walk(Workplace place) {
            folders = place.folders();
            entries = new Entries(place.files());
        }

        void visit(String folder, int depth) {
            ByteString after = ByteString.EMPTY;
            while (after != null) {
                GuestFolders.Page page = folders.list(folder, after, PAGE);
                for (FileEntry file : page.entries()) {
                    add(
                            (folder.equals("/") ? "" : folder) + "/"
                                    + file.getName().toStringUtf8(),
                            file,
                            depth);
                }
                // A page also counts, or a guest could send empty ones for ever.
                chars += PAGE;
                requireRoom();
                after = page.next();
            }
        }

        private void add(String path, FileEntry file, int depth) {
            chars += path.length() + (long) file.getLinkTarget().size();
            found.add(entries.describe(path, file));
            requireRoom();
            if (depth > 1 && file.getType() == FileEntry.Type.DIRECTORY) {
                unlessMissing(() -> visit(path, depth - 1));
            }
        }

        private void requireRoom() {
            if (found.size() > MAX_ENTRIES || chars > MAX_LISTED_CHARS) {
                throw ProblemException.invalid(
                        "path",
                        "has too much to list at once: the most is %d entries, in %d characters"
                                .formatted(MAX_ENTRIES, MAX_LISTED_CHARS));
            }
        }
    }

    FolderRoutes(Workplaces workplaces) {
        this.workplaces = workplaces;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                rpc("Stat", "statFile", this::stat).readOnly(),
                rpc("ListDir", "listFiles", this::list).readOnly(),
                rpc("MakeDir", "makeFolder", this::makeFolder),
                rpc("Move", "moveFile", this::move),
                rpc("Remove", "removeFile", this::remove));
    }

    static Route rpc(String method, String action, Route.Handler handler) {
        return Route.inside(
                "POST", "filesystem.Filesystem/" + method, Route.Style.UNARY_RPC, action, Scope.FILES, handler);
    }

    private Reply stat(Call call) throws IOException {
        Workplace place = workplaces.of(call);
        String path = place.absolute(call.body(Named.class).path());
        return entry(place, path, place.folders().stat(path));
    }

    private Reply list(Call call) throws IOException {
        Listing listing = call.body(Listing.class);
        Workplace place = workplaces.of(call);
        Walk walk = new Walk(place);
        walk.visit(place.absolute(listing.path()), requireNonNullElse(listing.depth(), 1));
        return Reply.ok(Map.of("entries", walk.found));
    }

    private Reply makeFolder(Call call) throws IOException {
        Workplace place = workplaces.of(call);
        String path = named(place, "path", call.body(Named.class).path());
        if (!place.makeFolder(path)) {
            throw new Refusal(409, "already_exists", "The folder %s exists.".formatted(ProblemException.quote(path)));
        }
        return entry(place, path, place.folders().stat(path));
    }

    private Reply move(Call call) throws IOException {
        Move move = call.body(Move.class);
        Workplace place = workplaces.of(call);
        String source = named(place, "source", move.source());
        String destination = named(place, "destination", move.destination());
        FileEntry file = place.folders().stat(source);
        place.makeParentsOf(destination);
        place.folders().move(call.idempotencyKey(), source, destination);
        return entry(place, destination, file);
    }

    private Reply remove(Call call) throws IOException {
        Workplace place = workplaces.of(call);
        String path = named(place, "path", call.body(Named.class).path());
        unlessMissing(() -> place.folders().remove(call.idempotencyKey(), path, true));
        return Reply.EMPTY_MESSAGE;
    }

    /** An empty path would be the home folder, which no change should reach by mistake. */
    private static String named(Workplace place, String field, @Nullable String path) {
        return place.absolute(Limits.requiredText(field, path, Command.MAX_PATH_BYTES));
    }

    private static Reply entry(Workplace place, String path, FileEntry file) {
        return Reply.ok(Map.of("entry", new Entries(place.files()).describe(path, file)));
    }

    private static void unlessMissing(Runnable work) {
        try {
            work.run();
        } catch (ProblemException refusal) {
            if (refusal.code() != ProblemCode.FILE_NOT_FOUND) {
                throw refusal;
            }
        }
    }
}
