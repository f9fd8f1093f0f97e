package dev.ramet.activities.template.archive;

import dev.ramet.activities.ProblemException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;

/** What {@code COPY} takes from: a build's context, or an earlier stage. Paths are absolute. */
public interface FileTree {
    enum Kind {
        MISSING,
        FILE,
        FOLDER
    }

    /** Gets "" for the path itself, and relative names for what is below. */
    interface Reader {
        void read(String name, TarArchiveEntry entry, InputStream content) throws IOException;
    }

    /** Follows symlinks. */
    Kind kindOf(String path);

    List<String> namesIn(String folder);

    /** Follows symlinks in the path, and none below it. */
    void read(String path, Reader reader) throws IOException;

    /** The paths that a pattern with {@code *}, {@code ?} and {@code [...]} matches, in order. */
    default List<String> match(String pattern) {
        List<String> found = List.of("/");
        for (String part : PosixPaths.names(PosixPaths.resolve("/", pattern))) {
            found = found.stream()
                    .flatMap(folder -> Glob.isPattern(part) && kindOf(folder) == Kind.FOLDER
                            ? namesIn(folder).stream()
                                    .filter(name -> name.equals(part) || Glob.matches(part, name))
                                    .sorted()
                                    .map(name -> PosixPaths.prefixOf(folder) + name)
                            : Stream.of(PosixPaths.prefixOf(folder) + part))
                    .limit(Glob.MAX_MATCHES + 1)
                    .toList();
            if (found.size() > Glob.MAX_MATCHES) {
                throw new IllegalArgumentException("%s matches more than %d paths; copy their folder"
                        .formatted(ProblemException.quote(pattern), Glob.MAX_MATCHES));
            }
        }
        return found.stream().filter(path -> kindOf(path) != Kind.MISSING).toList();
    }
}
