package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores the chunks of one batch, from any number of threads. No sweep takes one of them until this is closed. */
public final class ChunkWriter implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(ChunkWriter.class);

    private final Packs packs;
    private final String scope;
    private final Set<ChunkId> seen = ConcurrentHashMap.newKeySet();
    private final Set<Pack> pinned = new HashSet<>();
    private final List<Pack> written = new ArrayList<>();
    private @Nullable PackWriter writer;

    public ChunkWriter(Packs packs, String scope) {
        this.packs = packs;
        this.scope = scope;
    }

    /** After a failure, no chunk that was put can be relied on. */
    public ChunkRef put(byte[] content) throws IOException {
        ChunkId id = ChunkId.of(scope, ByteBuffer.wrap(content));
        if (seen.add(id) && !reuse(id, content)) {
            append(id, ChunkCodec.encode(content), content.length);
        }
        return new ChunkRef(scope, id);
    }

    /** Makes every chunk readable. Returns the syncs that make them durable. */
    public synchronized List<Task> finish() throws IOException {
        if (writer != null) {
            finishPack(writer);
        }
        return packs.syncs(pinned);
    }

    public synchronized long addedBytes() {
        return written.stream().mapToLong(Pack::sizeBytes).sum();
    }

    /** Gives the room back at once, for a batch that no record refers to. */
    public synchronized void discard() throws IOException {
        while (!written.isEmpty()) {
            Pack pack = written.removeLast();
            if (pack.condemnForWriter()) {
                packs.delete(pack);
            }
        }
    }

    @Override
    public synchronized void close() throws IOException {
        pinned.forEach(Pack::unpin);
        pinned.clear();
        if (writer != null) {
            writer.close();
        }
    }

    /** Checks the stored bytes, so that a new image never takes on a corrupt chunk. */
    private boolean reuse(ChunkId id, byte[] content) {
        for (Copy copy : packs.copiesOf(id)) {
            try {
                copy.checkHolds(content);
                if (pin(copy.pack())) {
                    return true;
                }
            } catch (IOException e) {
                if (!copy.pack().isCondemned()) {
                    LOG.warn("Not reusing a chunk: {}", e.getMessage());
                }
            }
        }
        return false;
    }

    private synchronized boolean pin(Pack pack) {
        return pinned.contains(pack) || (pack.pin() && pinned.add(pack));
    }

    private synchronized void append(ChunkId id, ByteBuffer stored, int contentBytes) throws IOException {
        if (writer == null) {
            writer = packs.newWriter(scope);
        }
        writer.add(id, stored, contentBytes);
        if (writer.isFull()) {
            Pack full = finishPack(writer);
            Parallel.start(() -> syncEarly(full));
        }
    }

    private Pack finishPack(PackWriter finished) throws IOException {
        writer = null;
        try (finished) {
            Pack pack = finished.finish();
            pinned.add(pack);
            written.add(pack);
            packs.add(pack);
            return pack;
        }
    }

    private static void syncEarly(Pack pack) {
        try {
            pack.sync();
        } catch (IOException e) {
            LOG.debug("Cannot sync {} ahead of its commit, which will report that", pack.path(), e);
        }
    }
}
