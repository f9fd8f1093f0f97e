package dev.ramet.blockstore.chunk;

import static java.nio.file.StandardOpenOption.READ;

import dev.ramet.blockstore.file.Format;
import dev.ramet.blockstore.file.OpenFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * An immutable file: stored chunks of one scope, end to end, then their index, then the index's length. The index and
 * each chunk can be fetched by a ranged read.
 */
record Pack(Path path, List<Entry> entries) {
    static final int MAX_CHUNKS = 1024;

    private static final Format INDEX = new Format("RAMETPAK", 1);
    private static final int ENTRY_BYTES = ChunkId.BYTES + 2 * Integer.BYTES;
    private static final int MAX_INDEX_BYTES = 2 * MAX_CHUNKS * ENTRY_BYTES;

    record Entry(ChunkId id, Path pack, int offset, int storedBytes) {}

    static Pack load(Path path) throws IOException {
        try (OpenFile file = new OpenFile(path, READ)) {
            long indexEnd = file.sizeBytes() - Integer.BYTES;
            int indexBytes =
                    indexEnd < 0 ? -1 : file.read(indexEnd, Integer.BYTES).getInt();
            if (indexBytes < 0 || indexBytes > Math.min(indexEnd, MAX_INDEX_BYTES)) {
                throw new IOException(path + " is corrupt: it does not end in an index");
            }
            return INDEX.decode(path, file.read(indexEnd - indexBytes, indexBytes), body -> parse(path, body));
        }
    }

    private static Pack parse(Path path, ByteBuffer body) {
        List<Entry> entries = new ArrayList<>();
        while (body.hasRemaining()) {
            entries.add(new Entry(ChunkId.get(body), path, body.getInt(), body.getInt()));
        }
        return new Pack(path, List.copyOf(entries));
    }

    /** What follows the last chunk. */
    ByteBuffer encodeTail() {
        ByteBuffer index = INDEX.encode(entries.size() * ENTRY_BYTES, body -> {
            for (Entry entry : entries) {
                entry.id().put(body);
                body.putInt(entry.offset()).putInt(entry.storedBytes());
            }
        });
        int indexBytes = index.remaining();
        return ByteBuffer.allocate(indexBytes + Integer.BYTES)
                .put(index)
                .putInt(indexBytes)
                .flip();
    }
}
