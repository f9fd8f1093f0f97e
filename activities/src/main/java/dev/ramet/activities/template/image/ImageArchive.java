package dev.ramet.activities.template.image;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.template.archive.PosixPaths;
import dev.ramet.activities.template.archive.Tars;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An image in one tar archive: what {@code docker save} writes, or an OCI layout. */
public final class ImageArchive implements Manifests.Store {
    private static final int MAX_SYMLINKS = 4;

    private final Supplier<InputStream> archive;

    private interface Use {
        void accept(InputStream content) throws IOException;
    }

    private ImageArchive(Supplier<InputStream> archive) {
        this.archive = archive;
    }

    /** {@code identity} must be a digest of the archive. */
    public static Image read(String identity, Supplier<InputStream> content) throws IOException {
        ImageArchive archive = new ImageArchive(content);
        Optional<byte[]> index = archive.find("index.json");
        if (index.isPresent()) {
            JsonNode manifests = Manifests.json(index.get()).path("manifests");
            requireOneImage(manifests
                    .valueStream()
                    .filter(each -> !each.has("platform"))
                    .map(each -> each.path("digest"))
                    .distinct()
                    .count());
            return Manifests.read(index.get(), archive);
        }
        JsonNode images = Manifests.json(archive.find("manifest.json")
                .orElseThrow(() ->
                        new IOException("it has neither index.json nor manifest.json; make it with docker save")));
        requireOneImage(images.size());
        return Image.of(
                identity,
                Manifests.json(archive.document(images.at("/0/Config").asText())),
                images.at("/0/Layers")
                        .valueStream()
                        .map(path -> archive.layerAt(path.asText(), null))
                        .toList());
    }

    @Override
    public byte[] manifest(String digest) throws IOException {
        return document(pathOf(digest));
    }

    @Override
    public byte[] configuration(String digest) throws IOException {
        return manifest(digest);
    }

    @Override
    public GuestFiles.Download layer(String digest) {
        return layerAt(pathOf(digest), digest);
    }

    private GuestFiles.Download layerAt(String path, @Nullable String digest) {
        return sink -> {
            if (!use(path, MAX_SYMLINKS, content -> Image.unpack(content, digest, sink))) {
                throw missing(path);
            }
        };
    }

    private byte[] document(String path) throws IOException {
        return find(path).orElseThrow(() -> missing(path));
    }

    private Optional<byte[]> find(String path) throws IOException {
        ByteArrayOutputStream found = new ByteArrayOutputStream();
        return use(path, MAX_SYMLINKS, content -> found.write(Manifests.document(content)))
                ? Optional.of(found.toByteArray())
                : Optional.empty();
    }

    /** Says whether there is such a file. Docker writes a layer that repeats as a symlink. */
    private boolean use(String path, int symlinksLeft, Use use) throws IOException {
        String wanted = PosixPaths.resolve("/", path);
        AtomicBoolean used = new AtomicBoolean();
        try (InputStream stored = archive.get();
                InputStream plain = Tars.decompressed(stored)) {
            Tars.forEach(plain, (entry, content) -> {
                if (!PosixPaths.resolve("/", entry.getName()).equals(wanted)) {
                    return true;
                }
                if (!entry.isSymbolicLink()) {
                    use.accept(content);
                    used.set(true);
                } else if (symlinksLeft > 0) {
                    used.set(use(
                            PosixPaths.resolve(PosixPaths.folderOf(wanted), entry.getLinkName()),
                            symlinksLeft - 1,
                            use));
                }
                return false;
            });
        }
        return used.get();
    }

    private static void requireOneImage(long count) throws IOException {
        if (count > 1) {
            throw new IOException("it holds %d images; save only one".formatted(count));
        }
    }

    private static String pathOf(String digest) {
        return "blobs/" + digest.replace(':', '/');
    }

    private static IOException missing(String path) {
        return new IOException("it lacks " + ProblemException.quote(path));
    }
}
