package dev.ramet.blockstore.chunk;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** SHA-256 of a scope and a chunk's content, so that equal content in two scopes has two names. */
record ChunkId(long first, long second, long third, long fourth) {
    static final int BYTES = 32;

    static ChunkId of(String scope, byte[] content) {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this Java runtime lacks SHA-256", e);
        }
        digest.update((byte) scope.length());
        digest.update(scope.getBytes(US_ASCII));
        return get(ByteBuffer.wrap(digest.digest(content)));
    }

    static ChunkId get(ByteBuffer bytes) {
        return new ChunkId(bytes.getLong(), bytes.getLong(), bytes.getLong(), bytes.getLong());
    }

    void put(ByteBuffer bytes) {
        bytes.putLong(first).putLong(second).putLong(third).putLong(fourth);
    }

    @Override
    public String toString() {
        return "%016x%016x%016x%016x".formatted(first, second, third, fourth);
    }
}
