package dev.ramet.blockstore.chunk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.file.OpenFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The chunks that were fetched last, in one file that is written round and round. It starts empty. What it gives may
 * have been overwritten meanwhile, which the reader's check of the hash finds.
 */
final class FetchCache implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(FetchCache.class);
    /** The least that a chunk takes, which bounds the heap when chunks are tiny. */
    private static final int SLOT_BYTES = 4096;

    /** {@code position} counts on through every lap. */
    private record Place(long position, int length) {}

    private final OpenFile file;
    private final long capacityBytes;
    private final LinkedHashMap<ChunkId, Place> oldestFirst = new LinkedHashMap<>();
    private long head;

    FetchCache(Path path, long capacityBytes) throws IOException {
        if (capacityBytes < ChunkCodec.CHUNK_BYTES) {
            throw new IllegalArgumentException("a cache of " + capacityBytes + " bytes cannot hold a chunk");
        }
        this.file = new OpenFile(path, CREATE, TRUNCATE_EXISTING, READ, WRITE);
        this.capacityBytes = capacityBytes;
    }

    synchronized boolean has(ChunkId id) {
        return oldestFirst.containsKey(id);
    }

    @Nullable
    ByteBuffer get(ChunkId id) {
        Place place;
        synchronized (this) {
            place = oldestFirst.get(id);
        }
        try {
            return place == null ? null : file.read(place.position() % capacityBytes, place.length());
        } catch (IOException e) {
            LOG.warn("Cannot read the cache of the bucket: {}", e.getMessage());
            return null;
        }
    }

    /** On a full disk this does nothing. */
    synchronized void put(ChunkId id, ByteBuffer stored) {
        int length = stored.remaining();
        long leftInLap = capacityBytes - head % capacityBytes;
        long position = length <= leftInLap ? head : head + leftInLap;
        long end = position + Math.max(length, SLOT_BYTES);
        oldestFirst.remove(id);
        while (!oldestFirst.isEmpty() && oldestFirst.firstEntry().getValue().position() < end - capacityBytes) {
            oldestFirst.pollFirstEntry();
        }
        try {
            file.write(position % capacityBytes, stored.duplicate());
            oldestFirst.put(id, new Place(position, length));
            head = end;
        } catch (IOException e) {
            LOG.debug("Cannot write the cache of the bucket", e);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
