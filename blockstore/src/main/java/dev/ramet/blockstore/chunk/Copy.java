package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.DamagedDataException;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Predicate;

/** One stored form of a chunk. A chunk has several if two batches raced, or if one replaced a corrupt copy. */
record Copy(Pack pack, int number) {
    PackIndex.Entry entry() {
        return pack.index().entry(number);
    }

    boolean isSuspect() {
        return pack.isSuspect(number);
    }

    /** The stored bytes, and the content that they decode to. */
    static final class Verified {
        final byte[] stored;
        final byte[] content;

        private Verified(byte[] stored, byte[] content) {
            this.stored = stored;
            this.content = content;
        }
    }

    Verified read(String scope) throws IOException {
        return read(content -> ChunkId.of(scope, content).equals(entry().id()));
    }

    /** Comparing costs less than hashing. */
    void checkHolds(byte[] expected) throws IOException {
        read(content -> Arrays.equals(content, expected));
    }

    private Verified read(Predicate<byte[]> isRight) throws IOException {
        PackIndex.Entry entry = entry();
        try {
            byte[] stored = pack.readStored(entry);
            byte[] content = ChunkCodec.decode(stored, entry.contentBytes());
            if (!isRight.test(content)) {
                throw new DamagedDataException("its hash differs");
            }
            pack.setSuspect(number, false);
            return new Verified(stored, content);
        } catch (DamagedDataException e) {
            pack.setSuspect(number, true);
            throw new DamagedDataException(this + " is corrupt: " + e.getMessage(), e);
        } catch (IOException e) {
            throw new IOException(this + " is unreadable: " + e, e);
        }
    }

    @Override
    public String toString() {
        return "chunk " + entry().id() + " in " + pack.path();
    }
}
