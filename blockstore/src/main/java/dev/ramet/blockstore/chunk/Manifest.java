package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.file.Format;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The chunks of an image by position. A position that is not listed holds zeros. */
final class Manifest {
    private static final Format FORMAT = new Format("RAMETMAN", 1);
    private static final int ENTRY_BYTES = Integer.BYTES + ChunkId.BYTES;

    private final String scope;
    private final int[] positions;
    private final ChunkId[] ids;

    record Entry(int position, ChunkId id) {}

    /** The entries are in ascending order of position. */
    Manifest(String scope, List<Entry> entries) {
        this.scope = scope;
        this.positions = entries.stream().mapToInt(Entry::position).toArray();
        this.ids = entries.stream().map(Entry::id).toArray(ChunkId[]::new);
    }

    static Manifest load(Path file) throws IOException {
        return FORMAT.read(file, body -> {
            String scope = Format.getText(body);
            Entry[] entries = new Entry[body.remaining() / ENTRY_BYTES];
            Arrays.setAll(entries, _ -> new Entry(body.getInt(), ChunkId.get(body)));
            return new Manifest(scope, Arrays.asList(entries));
        });
    }

    ByteBuffer encode() {
        return FORMAT.encode(Format.MAX_TEXT_BYTES + Math.multiplyExact(ids.length, ENTRY_BYTES), body -> {
            Format.putText(body, scope);
            for (int i = 0; i < ids.length; i++) {
                ids[i].put(body.putInt(positions[i]));
            }
        });
    }

    String scope() {
        return scope;
    }

    @Nullable
    ChunkId chunkAt(int position) {
        int index = Arrays.binarySearch(positions, position);
        return index < 0 ? null : ids[index];
    }

    void addChunksTo(Set<ChunkId> target) {
        target.addAll(Arrays.asList(ids));
    }
}
