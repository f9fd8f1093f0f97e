package dev.ramet.blockstore.manifest;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.chunk.ChunkId;
import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Format;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The first format of manifest, which is read but no longer written: a file that lists whole chunks by position. */
final class FlatManifest implements Manifest {
    private static final Format FORMAT = new Format("RAMETMAN", 1);
    private static final int ENTRY_BYTES = Integer.BYTES + ChunkId.BYTES;

    private final String name;
    private final String scope;
    private final int[] positions;
    private final List<ChunkRef> chunks = new ArrayList<>();

    private FlatManifest(String name, ByteBuffer body) {
        this.name = name;
        this.scope = Format.getText(body);
        this.positions = new int[body.remaining() / ENTRY_BYTES];
        for (int i = 0; i < positions.length; i++) {
            positions[i] = body.getInt();
            chunks.add(new ChunkRef(scope, ChunkId.get(body)));
        }
    }

    static FlatManifest load(Folder folder, String name) throws IOException {
        return FORMAT.read(folder.path(name), body -> new FlatManifest(name, body));
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public String scope() {
        return scope;
    }

    @Override
    public List<Link> linksAt(long offset) {
        int index = search(offset);
        return index < 0 ? List.of() : List.of(new Link(Node.slotOf(0, offset), chunks.get(index), Link.ALL_BLOCKS));
    }

    boolean hasChunkIn(long offset, long length) {
        int index = search(offset);
        int next = index < 0 ? -index - 1 : index;
        return next < positions.length && (long) positions[next] * CHUNK_BYTES < offset + length;
    }

    List<ChunkRef> chunks() {
        return chunks;
    }

    private int search(long offset) {
        return Arrays.binarySearch(positions, (int) (offset / CHUNK_BYTES));
    }
}
