package dev.ramet.blockstore.chunk;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.BufferPool;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** One stored form of a chunk. A chunk has several if two batches raced, or if one replaced a corrupt copy. */
record Copy(Pack pack, int number) {
    private static final BufferPool SCRATCH = new BufferPool(2 * CHUNK_BYTES, 32);

    /** The stored bytes, and the content that they decode to. Both are valid until this is closed. */
    record Verified(ByteBuffer stored, ByteBuffer content, BufferPool.Loan scratch) implements AutoCloseable {
        @Override
        public void close() {
            scratch.close();
        }
    }

    private interface Source {
        void read(PackIndex.Entry entry, ByteBuffer target) throws IOException;
    }

    private interface Check {
        boolean passes(ByteBuffer content, int storedChecksum);
    }

    PackIndex.Entry entry() {
        return pack.index().entry(number);
    }

    boolean isSuspect() {
        return pack.isSuspect(number);
    }

    /** Hashing costs more than all the rest of a read, so stored bytes that have passed it need only be unchanged. */
    Verified read(String scope) throws IOException {
        return read(
                pack::readStored,
                (content, storedChecksum) -> pack.wasVerifiedWith(number, storedChecksum)
                        || ChunkId.of(scope, content).equals(entry().id()));
    }

    /** For bytes from the bucket, which are always hashed. */
    Verified verify(String scope, ByteBuffer stored) throws IOException {
        if (stored.remaining() != entry().storedBytes()) {
            throw new DamagedDataException(this + " has another length");
        }
        return read(
                (_, target) -> target.put(stored.duplicate()),
                (content, _) -> ChunkId.of(scope, content).equals(entry().id()));
    }

    /** Comparing costs less than hashing. {@code expected} must have this chunk's name. */
    void checkHolds(byte[] expected) throws IOException {
        read(pack::readStored, (content, _) -> content.equals(ByteBuffer.wrap(expected)))
                .close();
    }

    private Verified read(Source source, Check check) throws IOException {
        PackIndex.Entry entry = entry();
        BufferPool.Loan scratch = SCRATCH.borrow(entry.storedBytes() + entry.contentBytes());
        Verified verified = null;
        try {
            ByteBuffer stored = scratch.bytes().slice(0, entry.storedBytes());
            source.read(entry, stored.duplicate());
            int checksum = checksumOf(stored);
            ByteBuffer content =
                    ChunkCodec.decode(stored, scratch.bytes().slice(entry.storedBytes(), entry.contentBytes()));
            if (!check.passes(content, checksum)) {
                throw new DamagedDataException("its hash differs");
            }
            pack.markVerified(number, checksum);
            verified = new Verified(stored, content, scratch);
            return verified;
        } catch (DamagedDataException e) {
            pack.markSuspect(number);
            throw new DamagedDataException(this + " is corrupt: " + e.getMessage(), e);
        } catch (IOException e) {
            throw new IOException(this + " is unreadable: " + e, e);
        } finally {
            if (verified == null) {
                scratch.close();
            }
        }
    }

    private static int checksumOf(ByteBuffer stored) {
        CRC32C checksum = new CRC32C();
        checksum.update(stored.duplicate());
        return (int) checksum.getValue();
    }

    @Override
    public String toString() {
        return "chunk " + entry().id() + " in " + pack.path();
    }
}
