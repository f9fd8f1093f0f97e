package dev.ramet.blockstore.chunk;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** SHA-256 of a scope and a chunk's content, so that equal content in two scopes has two names. */
public record ChunkId(long first, long second, long third, long fourth) {
    public static final int BYTES = 32;

    static ChunkId of(String scope, ByteBuffer content) {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this Java runtime lacks SHA-256", e);
        }
        digest.update((byte) scope.length());
        digest.update(scope.getBytes(US_ASCII));
        digest.update(content.duplicate());
        return get(ByteBuffer.wrap(digest.digest()));
    }

    public static ChunkId get(ByteBuffer bytes) {
        return new ChunkId(bytes.getLong(), bytes.getLong(), bytes.getLong(), bytes.getLong());
    }

    public void put(ByteBuffer bytes) {
        bytes.putLong(first).putLong(second).putLong(third).putLong(fourth);
    }

    @Override
    public String toString() {
        HexFormat hex = HexFormat.of();
        return hex.toHexDigits(first) + hex.toHexDigits(second) + hex.toHexDigits(third) + hex.toHexDigits(fourth);
    }
}
