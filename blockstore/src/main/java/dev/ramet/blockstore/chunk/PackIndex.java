package dev.ramet.blockstore.chunk;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.Format;
import dev.ramet.blockstore.file.OpenFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The end of a pack file, which says where each chunk is. It stays encoded in memory, as that is the smallest form. */
final class PackIndex {
    static final int MAX_CHUNKS = 16_384;

    /** Has no scope and no content lengths: every chunk is of the greatest size. */
    private static final Format FIRST_FORMAT = new Format("RAMETPAK", 1);

    private static final Format FORMAT = new Format("RAMETPAK", 2);
    private static final int OFFSET_AT = ChunkId.BYTES;
    private static final int STORED_BYTES_AT = OFFSET_AT + Integer.BYTES;
    private static final int CONTENT_BYTES_AT = STORED_BYTES_AT + Integer.BYTES;
    private static final int ENTRY_BYTES = CONTENT_BYTES_AT + Integer.BYTES;
    private static final int MAX_INDEX_BYTES = 2 * MAX_CHUNKS * ENTRY_BYTES;

    private final @Nullable String scope;
    private final ByteBuffer entries;
    private final int entryBytes;

    record Entry(ChunkId id, int offset, int storedBytes, int contentBytes) {}

    private PackIndex(@Nullable String scope, ByteBuffer entries, int entryBytes) {
        this.scope = scope;
        this.entries = entries;
        this.entryBytes = entryBytes;
    }

    static PackIndex read(Path path, OpenFile file) throws IOException {
        long indexEnd = file.sizeBytes() - Integer.BYTES;
        int indexBytes = indexEnd < 0 ? -1 : file.read(indexEnd, Integer.BYTES).getInt();
        if (indexBytes < 0 || indexBytes > Math.min(indexEnd, MAX_INDEX_BYTES)) {
            throw new DamagedDataException(path + " is corrupt: it does not end in an index");
        }
        return decode(path, file.read(indexEnd - indexBytes, indexBytes));
    }

    static PackIndex decode(Path path, ByteBuffer frame) throws IOException {
        return FIRST_FORMAT.isVersionOf(frame)
                ? FIRST_FORMAT.decode(path, frame, body -> new PackIndex(null, body, CONTENT_BYTES_AT))
                : FORMAT.decode(path, frame, body -> new PackIndex(Format.getText(body), body.slice(), ENTRY_BYTES));
    }

    static int mostTailBytes(int chunks) {
        return 2 * Format.MAX_TEXT_BYTES + chunks * ENTRY_BYTES;
    }

    /** What follows the last chunk: the framed index, then the frame's length. */
    static ByteBuffer encodeTail(String scope, List<Entry> entries) {
        ByteBuffer frame = FORMAT.encode(Format.MAX_TEXT_BYTES + entries.size() * ENTRY_BYTES, body -> {
            Format.putText(body, scope);
            for (Entry entry : entries) {
                entry.id().put(body);
                body.putInt(entry.offset()).putInt(entry.storedBytes()).putInt(entry.contentBytes());
            }
        });
        int frameBytes = frame.remaining();
        return ByteBuffer.allocate(frameBytes + Integer.BYTES)
                .put(frame)
                .putInt(frameBytes)
                .flip();
    }

    boolean mayHold(String chunkScope) {
        return scope == null || scope.equals(chunkScope);
    }

    int size() {
        return entries.limit() / entryBytes;
    }

    /** The first 64 bits of a chunk's name. */
    long prefix(int number) {
        return entries.getLong(number * entryBytes);
    }

    Entry entry(int number) {
        int start = number * entryBytes;
        return new Entry(
                ChunkId.get(entries.slice(start, ChunkId.BYTES)),
                entries.getInt(start + OFFSET_AT),
                entries.getInt(start + STORED_BYTES_AT),
                entryBytes == ENTRY_BYTES ? entries.getInt(start + CONTENT_BYTES_AT) : CHUNK_BYTES);
    }
}
