package dev.ramet.activities.artifact;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** The artifacts' content on a local disk: {@code v1/TENANT/ID}, each written in {@code drafts/} and then renamed. */
final class ArtifactFiles implements ArtifactContent {
    private static final Duration DRAFT_LIFE = Duration.ofHours(1);

    interface Visitor {
        void visit(String tenantId, String artifactId, FileChannel file) throws IOException;
    }

    interface Access<T> {
        T run() throws IOException;
    }

    private final Path root;

    ArtifactFiles(Path root) {
        this.root = root.toAbsolutePath();
    }

    @Override
    public Draft newDraft() {
        return access(() -> {
            Path file = Files.createTempFile(createDurably(root.resolve("drafts")), "", "");
            return new FileDraft(file, FileChannel.open(file, WRITE));
        });
    }

    @Override
    public boolean exists(String tenantId, String artifactId) {
        return Files.exists(path(tenantId, artifactId));
    }

    @Override
    public Optional<InputStream> open(String tenantId, String artifactId, long sizeBytes) {
        return access(() -> {
            try {
                return Optional.of(Files.newInputStream(path(tenantId, artifactId)));
            } catch (NoSuchFileException _) {
                return Optional.empty();
            }
        });
    }

    @Override
    public void delete(String tenantId, String artifactId) {
        access(() -> Files.deleteIfExists(path(tenantId, artifactId)));
    }

    /** Visits every artifact. It writes nothing, so the folder need not exist. */
    void forEach(Visitor visitor) {
        String[] none = {};
        for (String tenantId : requireNonNullElse(root.resolve("v1").toFile().list(), none)) {
            for (String artifactId :
                    requireNonNullElse(path(tenantId, "").toFile().list(), none)) {
                access(() -> {
                    try (FileChannel file = FileChannel.open(path(tenantId, artifactId))) {
                        visitor.visit(tenantId, artifactId, file);
                        return true;
                    } catch (NoSuchFileException _) {
                        return false;
                    }
                });
            }
        }
    }

    static void append(FileChannel file, byte[] bytes) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        while (buffer.hasRemaining()) {
            access(() -> file.write(buffer));
        }
    }

    @Override
    public void tidy(Instant now) {
        Instant limit = now.minus(DRAFT_LIFE);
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
    static <T> T access(Access<T> access) {
        try {
            return access.run();
        } catch (IOException e) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "The artifact store cannot use its disk: " + e.getMessage());
        }
    }

    private final class FileDraft implements Draft {
        private final Path file;
        private final FileChannel channel;

        FileDraft(Path file, FileChannel channel) {
            this.file = file;
            this.channel = channel;
        }

        @Override
        public void append(byte[] bytes) {
            ArtifactFiles.append(channel, bytes);
        }

        @Override
        public void publish(String tenantId, String artifactId, Runnable keep) {
            // The row first: it keeps pruning off the file, and no crash leaves a file that no row names.
            keep.run();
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
