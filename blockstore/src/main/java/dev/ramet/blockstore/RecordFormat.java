package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Format;
import dev.ramet.blockstore.manifest.ChunkedImage;
import dev.ramet.blockstore.manifest.Manifests;
import dev.ramet.blockstore.overlay.Content;
import dev.ramet.blockstore.overlay.Overlays;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What a record holds: the names of a manifest and of a chain of overlays, and a size. */
record RecordFormat(Manifests manifests, Overlays overlays) {
    /** Names the top overlay only, whose header names the next. */
    private static final Format FIRST_FORMAT = new Format("RAMETREC", 1);

    private static final Format FORMAT = new Format("RAMETREC", 2);

    static ByteBuffer encode(Content content) {
        List<String> chain = content.overlayNames();
        int chainBytes = chain.stream().mapToInt(name -> 1 + name.length()).sum();
        return FORMAT.encode(Format.MAX_TEXT_BYTES + Long.BYTES + chainBytes, body -> {
            Format.putText(body, content.base().name());
            body.putLong(content.sizeBytes());
            chain.forEach(name -> Format.putText(body, name));
        });
    }

    /** For start-up only. The result is not retained. */
    Content read(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        if (FIRST_FORMAT.isVersionOf(bytes)) {
            return FIRST_FORMAT.decode(file, bytes, body -> {
                ChunkedImage base = manifests.load(Format.getText(body));
                return overlays.load(base, overlays.chainEndingIn(Format.getText(body)), body.getLong());
            });
        }
        return FORMAT.decode(file, bytes, body -> {
            ChunkedImage base = manifests.load(Format.getText(body));
            long sizeBytes = body.getLong();
            List<String> chain = new ArrayList<>();
            while (body.hasRemaining()) {
                chain.add(Format.getText(body));
            }
            return overlays.load(base, chain, sizeBytes);
        });
    }
}
