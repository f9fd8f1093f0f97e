package dev.ramet.activities.template.archive;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.guest.GuestArchives;
import dev.ramet.activities.guest.GuestFolders;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** The files of a running stage. */
public record GuestTree(GuestFolders folders, GuestArchives archives) implements FileTree {
    private static final int PAGE_SIZE = 1000;
    private static final int MAX_NAMES = 100_000;

    @Override
    public Kind kindOf(String path) {
        // The dot makes the guest follow a symlink, and fail for what is no folder.
        if (exists(path + "/.")) {
            return Kind.FOLDER;
        }
        return exists(path) ? Kind.FILE : Kind.MISSING;
    }

    @Override
    public List<String> namesIn(String folder) {
        List<String> names = new ArrayList<>();
        ByteString after = ByteString.EMPTY;
        while (after != null) {
            GuestFolders.Page page = folders.list(folder, after, PAGE_SIZE);
            page.entries().forEach(entry -> names.add(entry.getName().toStringUtf8()));
            after = page.next();
            if (names.size() > MAX_NAMES) {
                throw new IllegalArgumentException("a pattern cannot search more than %d names".formatted(MAX_NAMES));
            }
        }
        return names;
    }

    @Override
    public void read(String path, Reader reader) throws IOException {
        try (InputStream archive = Piped.from(archives.packForBuild(path))) {
            Tars.forEach(archive, (entry, content) -> {
                if (entry.isDirectory() || entry.isSymbolicLink() || entry.isLink() || Tars.isRegular(entry)) {
                    reader.read(PosixPaths.resolve("/", entry.getName()).substring(1), entry, content);
                }
                return true;
            });
            // A failure in the guest shows only at the end.
            archive.transferTo(OutputStream.nullOutputStream());
        }
    }

    private boolean exists(String path) {
        try {
            var _ = folders.stat(path);
            return true;
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.FILE_NOT_FOUND || refusal.code() == ProblemCode.INVALID_REQUEST) {
                return false;
            }
            throw refusal;
        }
    }
}
