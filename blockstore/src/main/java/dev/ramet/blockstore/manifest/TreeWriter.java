package dev.ramet.blockstore.manifest;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.chunk.ChunkWriter;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.file.Zeros;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Stores an image as a tree that refers to what is unchanged in another, at a cost that follows the changes. */
final class TreeWriter {
    private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());

    /** A patch is stored again whenever its slot changes, so a large one would cost more than it saves. */
    private static final int MAX_PATCH_BLOCKS = Link.SLOT_BLOCKS / 2;

    private final Manifest base;
    private final Changes changes;
    private final ChunkWriter chunks;
    private final Task checkpoint;
    private final List<Task> leaves = new ArrayList<>();

    /** Gives a subtree's node, or null for zeros, once the leaves have been written. */
    private interface Subtree {
        @Nullable
        ChunkRef write() throws IOException;
    }

    TreeWriter(Manifest base, Changes changes, ChunkWriter chunks, Task checkpoint) {
        this.base = base;
        this.changes = changes;
        this.chunks = chunks;
        this.checkpoint = checkpoint;
    }

    /** Returns the root, or null if the image is all zeros. */
    @Nullable
    ChunkRef write() throws IOException {
        Subtree root = plan(Node.ROOT_LEVEL, 0);
        Parallel.run(THREADS, leaves);
        return root.write();
    }

    private Subtree plan(int level, long offset) {
        long length = Node.SLOTS * Node.slotBytes(level);
        Changes.Kind kind = changes.kindOf(offset, length);
        if (kind == Changes.Kind.UNCHANGED && base instanceof TreeManifest tree) {
            return () -> tree.nodeAt(level, offset);
        }
        boolean empty =
                kind == Changes.Kind.UNCHANGED && base instanceof FlatManifest flat && !flat.hasChunkIn(offset, length);
        if (empty || kind == Changes.Kind.ZEROED) {
            return () -> null;
        }
        return level == 0 ? planLeaf(offset) : planBranch(level, offset);
    }

    private Subtree planBranch(int level, long offset) {
        List<Subtree> children = IntStream.range(0, Node.SLOTS)
                .mapToObj(slot -> plan(level - 1, offset + slot * Node.slotBytes(level)))
                .toList();
        return () -> {
            List<Link> links = new ArrayList<>();
            for (int slot = 0; slot < Node.SLOTS; slot++) {
                ChunkRef child = children.get(slot).write();
                if (child != null) {
                    links.add(new Link(slot, child, 0));
                }
            }
            return put(new Node(level, links));
        };
    }

    private Subtree planLeaf(long offset) {
        AtomicReference<@Nullable ChunkRef> written = new AtomicReference<>();
        leaves.add(() -> {
            checkpoint.run();
            List<Link> links = new ArrayList<>();
            for (int slot = 0; slot < Node.SLOTS; slot++) {
                links.addAll(writeSlot(slot, offset + (long) slot * CHUNK_BYTES));
            }
            written.set(put(new Node(0, links)));
        });
        return written::get;
    }

    private List<Link> writeSlot(int slot, long offset) throws IOException {
        return switch (changes.kindOf(offset, CHUNK_BYTES)) {
            case UNCHANGED -> base.linksAt(offset);
            case ZEROED -> List.of();
            case WRITTEN -> rewriteSlot(slot, offset);
        };
    }

    private List<Link> rewriteSlot(int slot, long offset) throws IOException {
        int changed = changedBlocks(offset);
        List<Link> old = changed == Link.ALL_BLOCKS ? List.of() : base.linksAt(offset);
        int patched = changed | (old.size() > 1 ? old.getLast().blocks() : 0);
        int inherited = old.isEmpty() ? 0 : old.getFirst().blocks() & ~patched;
        if (inherited != 0 && Integer.bitCount(patched) <= MAX_PATCH_BLOCKS) {
            return List.of(old.getFirst(), new Link(slot, chunks.put(read(offset, patched)), patched));
        }
        return writeWithoutZeros(slot, patched | inherited, read(offset, patched | inherited));
    }

    private List<Link> writeWithoutZeros(int slot, int blocks, byte[] content) throws IOException {
        int kept = 0;
        int length = 0;
        int from = 0;
        for (int rest = blocks; rest != 0; rest &= rest - 1) {
            if (!Zeros.isAll(content, from, Link.BLOCK_BYTES)) {
                if (from != length) {
                    System.arraycopy(content, from, content, length, Link.BLOCK_BYTES);
                }
                kept |= Integer.lowestOneBit(rest);
                length += Link.BLOCK_BYTES;
            }
            from += Link.BLOCK_BYTES;
        }
        return kept == 0
                ? List.of()
                : List.of(new Link(slot, chunks.put(kept == blocks ? content : Arrays.copyOf(content, length)), kept));
    }

    private int changedBlocks(long offset) {
        int changed = 0;
        for (int block = 0; block < Link.SLOT_BLOCKS; block++) {
            if (changes.kindOf(offset + (long) block * Link.BLOCK_BYTES, Link.BLOCK_BYTES) != Changes.Kind.UNCHANGED) {
                changed |= 1 << block;
            }
        }
        return changed;
    }

    /** These blocks of the slot at this offset, end to end, with one read for each run of them. */
    private byte[] read(long offset, int blocks) throws IOException {
        ByteBuffer content = ByteBuffer.allocate(Integer.bitCount(blocks) * Link.BLOCK_BYTES);
        int rest = blocks;
        while (rest != 0) {
            int first = Integer.numberOfTrailingZeros(rest);
            int count = Integer.numberOfTrailingZeros(~(rest >> first));
            int length = count * Link.BLOCK_BYTES;
            changes.read(offset + (long) first * Link.BLOCK_BYTES, content.slice(content.position(), length));
            content.position(content.position() + length);
            rest &= -1 << (first + count);
        }
        return content.array();
    }

    private @Nullable ChunkRef put(Node node) throws IOException {
        return node.links().isEmpty() ? null : chunks.put(node.encode());
    }
}
