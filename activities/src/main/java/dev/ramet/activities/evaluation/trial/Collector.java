package dev.ramet.activities.evaluation.trial;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.workflows.ProblemCode;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Copies the files that {@code collect} names out of a sandbox, within bounds. */
final class Collector {
    static final int MAX_FILES = 100;
    static final int MAX_FILE_BYTES = 16 * 1024 * 1024;

    private static final int MAX_TOTAL_BYTES = 64 * 1024 * 1024;
    private static final Pattern GLOB = Pattern.compile("[*?\\[]");

    private final Workspace workspace;
    private final Function<InputStream, Blob> store;
    private final Consumer<String> omit;
    private final Map<String, Blob> files = new TreeMap<>();
    private final Set<String> seen = new HashSet<>();
    private long bytesLeft = MAX_TOTAL_BYTES;

    Collector(Workspace workspace, Function<InputStream, Blob> store, Consumer<String> omit) {
        this.workspace = workspace;
        this.store = store;
        this.omit = omit;
    }

    /** A plain file is read without a process. One process lists all the folders and globs. */
    Map<String, Blob> collect(List<String> patterns) {
        List<String> toList = new ArrayList<>();
        for (String pattern : patterns) {
            if (GLOB.matcher(pattern).find()) {
                toList.add(pattern);
            } else {
                copy(pattern, _ -> {
                    seen.remove(pattern);
                    toList.add(pattern);
                });
            }
        }
        for (String path : toList.isEmpty() ? List.<String>of() : list(toList)) {
            if (seen.size() >= MAX_FILES && !seen.contains(path)) {
                omit.accept("collect: more than %d files match; the rest are left out".formatted(MAX_FILES));
                break;
            }
            copy(path, refusal -> omit(path, refusal));
        }
        return files;
    }

    private List<String> list(List<String> patterns) {
        boolean recursive = patterns.stream().anyMatch(pattern -> pattern.contains("**"));
        List<String> argv = new ArrayList<>(recursive ? List.of("bash", "-O", "globstar") : List.of("sh"));
        argv.addAll(List.of("-c", Scripts.MATCHES, "collect"));
        argv.addAll(patterns);
        try {
            GuestProcesses.Finished listed = workspace.run("collect", argv, Scripts.TIMEOUT);
            if (listed.exit().getExitCode() != 0) {
                omit.accept("collect: the search " + Scripts.complaint(listed));
            }
            // Enough to pass the limit, even if every pattern finds the same files.
            return Scripts.fields(listed.stdout(), MAX_FILES * patterns.size() + 1).stream()
                    .map(path -> path.replaceFirst("^(\\./)+", ""))
                    .toList();
        } catch (ProblemException failure) {
            if (!Workspace.refused(failure)) {
                throw failure;
            }
            omit.accept("collect: " + failure.getMessage());
            return List.of();
        }
    }

    private void copy(String path, Consumer<String> onRefusal) {
        if (!seen.add(path)) {
            return;
        }
        try {
            download(path);
        } catch (ProblemException failure) {
            if (!Workspace.refused(failure)) {
                throw failure;
            }
            if (failure.code() != ProblemCode.FILE_NOT_FOUND) {
                onRefusal.accept(failure.problem().detail());
            }
        }
    }

    /** Through a nameless file, so that many candidates' large files are not in memory at once. */
    private void download(String path) {
        GuestFiles.Download content = workspace.read(path);
        try (FileChannel spool = FileChannel.open(
                Files.createTempFile("ramet-collect", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            content.writeTo(new Bounded(Channels.newOutputStream(spool)));
            files.put(path, store.apply(Channels.newInputStream(spool.position(0))));
        } catch (TooLarge e) {
            omit(path, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            throw new ProblemException(ProblemCode.UNAVAILABLE, "Cannot hold a collected file: " + e.getMessage());
        }
    }

    private void omit(String path, String cause) {
        omit.accept("collect %s: %s".formatted(ProblemException.quote(path), cause));
    }

    private static final class TooLarge extends IOException {
        TooLarge(String message) {
            super(message);
        }
    }

    /** What was read of a file that is left out counts too: the total bounds the work, and not just what is stored. */
    private final class Bounded extends FilterOutputStream {
        private long written;

        Bounded(OutputStream sink) {
            super(sink);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            written += length;
            if (written > MAX_FILE_BYTES) {
                throw new TooLarge("it has more than %d bytes".formatted(MAX_FILE_BYTES));
            }
            if (length > bytesLeft) {
                throw new TooLarge("the files have more than %d bytes in all".formatted(MAX_TOTAL_BYTES));
            }
            bytesLeft -= length;
            out.write(bytes, offset, length);
        }
    }
}
