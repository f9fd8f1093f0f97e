package dev.ramet.blockstore;

import dev.ramet.blockstore.bucket.Bucket;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A real bucket, which runs a test's action just before a chosen call. An action that throws stages a crash. */
final class WatchedBucket implements Bucket {
    private final Bucket real;
    private final Map<String, Task> actions = new ConcurrentHashMap<>();

    WatchedBucket(Bucket real) {
        this.real = real;
    }

    /** Runs once. {@code call} is the start of a text such as "put claims/one". */
    void before(String call, Task action) {
        actions.put(call, action);
    }

    boolean hasRunAll() {
        return actions.isEmpty();
    }

    private Bucket at(String call) throws IOException {
        for (String start : List.copyOf(actions.keySet())) {
            Task action = call.startsWith(start) ? actions.remove(start) : null;
            if (action != null) {
                action.run();
            }
        }
        return real;
    }

    @Override
    public Optional<byte[]> get(String key) throws IOException {
        return at("get " + key).get(key);
    }

    @Override
    public Optional<byte[]> getRange(String key, long offset, int length) throws IOException {
        return at("range " + key).getRange(key, offset, length);
    }

    @Override
    public Optional<byte[]> getTail(String key, int length) throws IOException {
        return at("tail " + key).getTail(key, length);
    }

    @Override
    public boolean has(String key) throws IOException {
        return at("has " + key).has(key);
    }

    @Override
    public void put(String key, ByteBuffer content) throws IOException {
        at("put " + key).put(key, content);
    }

    @Override
    public boolean putIfAbsent(String key, ByteBuffer content) throws IOException {
        return at("put " + key).putIfAbsent(key, content);
    }

    @Override
    public void delete(String key) throws IOException {
        at("delete " + key).delete(key);
    }

    @Override
    public List<Listed> list(String prefix) throws IOException {
        return at("list " + prefix).list(prefix);
    }

    @Override
    public void requireNoOutageSince(long nanos) throws BucketUnavailableException {
        real.requireNoOutageSince(nanos);
    }

    @Override
    public Traffic traffic() {
        return real.traffic();
    }

    @Override
    public void close() throws IOException {
        real.close();
    }
}
