package dev.ramet.activities.artifact;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/** The artifacts' content on a local disk: {@code v1/TENANT/ID}, each written in {@code drafts/} and then renamed. */
final class ArtifactFiles {
    private interface Access<T> {
        T run() throws IOException;
    }

    private final Path root;

    ArtifactFiles(Path root) {
        this.root = root.toAbsolutePath();
    }

    Draft newDraft() {
        return access(() -> {
            Path file = Files.createTempFile(createDurably(root.resolve("drafts")), "", "");
            return new Draft(file, FileChannel.open(file, WRITE));
        });
    }

    boolean exists(String tenantId, String artifactId) {
        return Files.exists(path(tenantId, artifactId));
    }

    Optional<InputStream> open(String tenantId, String artifactId) {
        return access(() -> {
            try {
                return Optional.of(Files.newInputStream(path(tenantId, artifactId)));
            } catch (NoSuchFileException _) {
                return Optional.empty();
            }
        });
    }

    void delete(String tenantId, String artifactId) {
        access(() -> Files.deleteIfExists(path(tenantId, artifactId)));
    }

    /** Removes what a killed api was writing. */
    void deleteDraftsUntouchedSince(Instant limit) {
        access(() -> {
            try (DirectoryStream<Path> drafts = Files.newDirectoryStream(createDurably(root.resolve("drafts")))) {
                for (Path draft : drafts) {
                    if (draft.toFile().lastModified() < limit.toEpochMilli()) {
                        Files.deleteIfExists(draft);
                    }
                }
            }
            return true;
        });
    }

    private Path path(String tenantId, String artifactId) {
        return root.resolve("v1").resolve(tenantId).resolve(artifactId);
    }

    private static Path createDurably(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent != null && !Files.isDirectory(directory)) {
            createDurably(parent);
            Files.createDirectories(directory);
            sync(parent);
        }
        return directory;
    }

    private static void sync(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(directory)) {
            channel.force(true);
        }
    }

    /** A full or failing disk is an outage: whoever met it tries again. */
    private static <T> T access(Access<T> access) {
        try {
            return access.run();
        } catch (IOException e) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "The artifact store cannot use its disk: " + e.getMessage());
        }
    }

    /** Closing one that was not published deletes it. */
    final class Draft implements Closeable {
        private final Path file;
        private final FileChannel channel;

        private Draft(Path file, FileChannel channel) {
            this.file = file;
            this.channel = channel;
        }

        void append(byte[] bytes) {
            ByteBuffer buffer = ByteBuffer.wrap(bytes);
            while (buffer.hasRemaining()) {
                access(() -> channel.write(buffer));
            }
        }

        /** Durable on return. It replaces a file of that name, and so mends a damaged one. */
        void publish(String tenantId, String artifactId) {
            access(() -> {
                channel.force(true);
                Path folder = createDurably(root.resolve("v1").resolve(tenantId));
                Files.move(file, path(tenantId, artifactId), ATOMIC_MOVE);
                sync(folder);
                return true;
            });
        }

        @Override
        public void close() {
            access(() -> {
                channel.close();
                return Files.deleteIfExists(file);
            });
        }
    }
}
