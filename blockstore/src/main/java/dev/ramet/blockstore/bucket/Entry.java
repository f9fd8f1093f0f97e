package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.Format;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A snapshot in the bucket. Its packs hold every chunk of its images, so it depends on no other entry.
 *
 * @param origin the host that wrote it
 * @param packs for each pack's name, the length of the index at its end
 * @param record the caller's own bytes
 */
public record Entry(
        String snapshotId,
        String scope,
        String origin,
        List<Image> images,
        Map<String, Integer> packs,
        ByteBuffer record) {
    private static final Format FORMAT = new Format("RAMETENT", 1);

    /** {@code manifest} is as in an image's record. */
    public record Image(String id, String manifest, long sizeBytes) {}

    public ByteBuffer encode() {
        int mostBytes = (4 + 3 * images.size() + packs.size()) * Format.MAX_TEXT_BYTES + record.remaining();
        return FORMAT.encode(mostBytes, body -> {
            List.of(snapshotId, scope, origin).forEach(text -> Format.putText(body, text));
            body.putInt(images.size());
            for (Image image : images) {
                Format.putText(body, image.id());
                Format.putText(body, image.manifest());
                body.putLong(image.sizeBytes());
            }
            body.putInt(packs.size());
            packs.forEach((name, indexBytes) -> {
                Format.putText(body, name);
                body.putInt(indexBytes);
            });
            body.put(record.duplicate());
        });
    }

    /** Empty if the bucket lacks it. */
    public static Optional<Entry> read(Bucket bucket, String snapshotId) throws IOException {
        String key = Keys.entry(snapshotId);
        Optional<byte[]> bytes = bucket.get(key);
        if (bytes.isEmpty()) {
            return Optional.empty();
        }
        Entry entry = FORMAT.decode(Path.of(key), ByteBuffer.wrap(bytes.get()), Entry::parse);
        if (!entry.snapshotId().equals(snapshotId)) {
            throw new DamagedDataException(key + " is corrupt: it holds snapshot " + entry.snapshotId());
        }
        if (!entry.packs().keySet().stream().allMatch(Keys::isPackName)) {
            throw new DamagedDataException(key + " is corrupt: it names something that is no pack");
        }
        return Optional.of(entry);
    }

    private static Entry parse(ByteBuffer body) {
        String snapshotId = Format.getText(body);
        String scope = Format.getText(body);
        String origin = Format.getText(body);
        List<Image> images = new ArrayList<>();
        for (int left = body.getInt(); left > 0; left--) {
            images.add(new Image(Format.getText(body), Format.getText(body), body.getLong()));
        }
        Map<String, Integer> packs = new HashMap<>();
        for (int left = body.getInt(); left > 0; left--) {
            packs.put(Format.getText(body), body.getInt());
        }
        return new Entry(snapshotId, scope, origin, images, packs, body.slice());
    }
}
