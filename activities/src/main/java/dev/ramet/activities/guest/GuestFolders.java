package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.FileEntry;
import dev.ramet.proto.guest.FileTask;
import dev.ramet.proto.guest.FileTaskResult;
import dev.ramet.proto.guest.ListFolder;
import dev.ramet.proto.guest.RemovePath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks at one sandbox's files, and rearranges them. */
public final class GuestFolders {
    private static final int MAX_NAME_BYTES = 1024;

    private final GuestLink link;

    /** {@code next} is null on the last page. */
    public record Page(List<FileEntry> entries, @Nullable ByteString next) {}

    GuestFolders(GuestLink link) {
        this.link = link;
    }

    public FileEntry stat(@Nullable String path) {
        FileTaskResult result = run(Ids.newSecret(), FileTaskRun.on(path).setStat(true));
        link.require(result.getEntriesCount() == 1, "no description of the file");
        return result.getEntries(0);
    }

    public Page list(@Nullable String path, ByteString after, int limit) {
        ListFolder.Builder page = ListFolder.newBuilder().setAfter(after).setLimit(limit);
        FileTaskResult result = run(Ids.newSecret(), FileTaskRun.on(path).setList(page));
        ByteString last = result.getLastName();
        boolean advances = ByteString.unsignedLexicographicalComparator().compare(last, after) > 0;
        link.require(result.getEntriesCount() <= limit && last.size() <= MAX_NAME_BYTES, "too long a list");
        link.require(advances || !result.getHasMore(), "a list that goes backwards");
        return new Page(result.getEntriesList(), result.getHasMore() ? last : null);
    }

    public void move(String idempotencyKey, @Nullable String path, @Nullable String target) {
        FileTask.Builder task = FileTaskRun.on(path);
        var _ = run(idempotencyKey, task.setMoveTo(Limits.requiredText("to", target, Command.MAX_PATH_BYTES)));
    }

    public void remove(String idempotencyKey, @Nullable String path, boolean recursive) {
        RemovePath.Builder how = RemovePath.newBuilder().setRecursive(recursive);
        var _ = run(idempotencyKey, FileTaskRun.on(path).setRemove(how));
    }

    private FileTaskResult run(String idempotencyKey, FileTask.Builder task) {
        return new FileTaskRun(link, Ids.derive("ft", link.sandboxId(), idempotencyKey))
                .start(task)
                .result();
    }
}
