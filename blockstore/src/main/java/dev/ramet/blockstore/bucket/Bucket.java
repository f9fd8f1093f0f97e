package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.BucketUnavailableException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** Objects under keys. A call that fails with {@link BucketUnavailableException} may still have taken effect. */
public interface Bucket extends Closeable {
    /** {@code version} changes with the content. */
    record Listed(String key, long sizeBytes, String version) {}

    /** What this process has moved, without headers and repeats. */
    record Traffic(long fetchedBytes, long uploadedBytes, long requests) {}

    Optional<byte[]> get(String key) throws IOException;

    /** Gives fewer bytes if the object ends first. */
    Optional<byte[]> getRange(String key, long offset, int length) throws IOException;

    Optional<byte[]> getTail(String key, int length) throws IOException;

    boolean has(String key) throws IOException;

    void put(String key, ByteBuffer content) throws IOException;

    /** False if the key is taken, perhaps by an earlier attempt of this very call. */
    boolean putIfAbsent(String key, ByteBuffer content) throws IOException;

    /** Does nothing if there is no such object. */
    void delete(String key) throws IOException;

    List<Listed> list(String prefix) throws IOException;

    /** Fails if a call has found the bucket unavailable since this {@link System#nanoTime}, so that a queue drains. */
    void requireNoOutageSince(long nanos) throws BucketUnavailableException;

    Traffic traffic();
}
