package dev.ramet.blockstore.nbd;

import dev.ramet.blockstore.BlockDevice;
import dev.ramet.blockstore.StorageFullException;
import dev.ramet.blockstore.file.BufferPool;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Serves one connection's requests in order, until it falls quiet. It buffers at most one piece of one request. */
final class Transmission {
    /** Advertised as the largest request. A larger one, from a client that did not ask, goes piece by piece. */
    static final int PIECE_BYTES = 1 << 20;

    /** What the protocol lets a client assume. */
    private static final int MAX_PAYLOAD_BYTES = 32 << 20;

    private static final int BLOCK_BYTES = 4096;
    private static final long QUIET_MILLIS = 200;
    private static final int REPLY_MAGIC = 0x67446698;

    private static final int REPLY_BYTES = 16;

    /** More would leave the client idle meanwhile. */
    private static final int MAX_GATHERED_BYTES = 4 * (REPLY_BYTES + BLOCK_BYTES);

    private static final BufferPool PIECES = new BufferPool(PIECE_BYTES, 32);

    private static final int OK = 0;
    private static final int EIO = 5;
    private static final int EINVAL = 22;
    private static final int ENOSPC = 28;

    private final Wire wire;
    private final BlockDevice device;
    private final Consumer<Exception> onDeviceFailure;

    /** Replies to small reads, which go out in one system call while more requests are queued. */
    private final ByteBuffer gathered = ByteBuffer.allocate(MAX_GATHERED_BYTES);

    private interface DeviceCall {
        void run() throws IOException;
    }

    Transmission(Wire wire, BlockDevice device, Consumer<Exception> onDeviceFailure) {
        this.wire = wire;
        this.device = device;
        this.onDeviceFailure = onDeviceFailure;
    }

    /** Returns false if the client asked to disconnect. */
    boolean serveUntilQuiet() throws IOException {
        while (wire.awaitInput(QUIET_MILLIS)) {
            Request request = Request.parse(wire.read(Request.BYTES));
            boolean valid = request.isValidFor(device.sizeBytes());
            if (valid && request.type() == Request.READ && request.length() <= BLOCK_BYTES) {
                readSmall(request);
                continue;
            }
            sendGathered();
            switch (request.type()) {
                case Request.DISCONNECT -> {
                    return false;
                }
                case Request.READ -> read(request, valid && request.length() <= MAX_PAYLOAD_BYTES);
                case Request.WRITE -> finishChange(request, write(request, valid));
                case Request.TRIM, Request.WRITE_ZEROES -> finishChange(request, valid ? zero(request) : EINVAL);
                case Request.FLUSH -> wire.write(reply(request, valid ? attempt(device::flush) : EINVAL));
                default -> wire.write(reply(request, EINVAL));
            }
        }
        return true;
    }

    private void readSmall(Request request) throws IOException {
        int length = (int) request.length();
        int error =
                attempt(() -> device.read(request.offset(), gathered.slice(gathered.position() + REPLY_BYTES, length)));
        gathered.put(reply(request, error));
        gathered.position(gathered.position() + (error == OK ? length : 0));
        if (!wire.holds(Request.BYTES) || gathered.remaining() < REPLY_BYTES + BLOCK_BYTES) {
            sendGathered();
        }
    }

    private void sendGathered() throws IOException {
        if (gathered.position() > 0) {
            wire.write(gathered.flip());
            gathered.clear();
        }
    }

    private void read(Request request, boolean valid) throws IOException {
        if (!valid) {
            wire.write(reply(request, EINVAL));
            return;
        }
        try (BufferPool.Loan loan = borrowFor(request)) {
            read(request, loan.bytes());
        }
    }

    private void read(Request request, ByteBuffer buffer) throws IOException {
        // A simple reply cannot report an error after its header, so later pieces are tried before it is sent.
        int error = attempt(() -> {
            for (long at = request.offset() + pieceBytes(request, 0); at < request.end(); at += buffer.limit()) {
                device.read(at, piece(buffer, request, at - request.offset()));
            }
            device.read(request.offset(), piece(buffer, request, 0));
        });
        if (error != OK) {
            wire.write(reply(request, error));
            return;
        }
        wire.write(reply(request, OK), buffer.rewind());
        for (long done = buffer.limit(); done < request.length(); done += buffer.limit()) {
            device.read(request.offset() + done, piece(buffer, request, done));
            wire.write(buffer.rewind());
        }
    }

    /** Takes the whole payload even after an error, to stay in step with the client. */
    private int write(Request request, boolean valid) throws IOException {
        if (request.length() > MAX_PAYLOAD_BYTES) {
            throw new ProtocolException(
                    "a write has " + request.length() + " bytes; the limit is " + MAX_PAYLOAD_BYTES);
        }
        int error = valid ? OK : EINVAL;
        try (BufferPool.Loan loan = borrowFor(request)) {
            ByteBuffer buffer = loan.bytes();
            for (long done = 0; done < request.length(); done += buffer.limit()) {
                long offset = request.offset() + done;
                ByteBuffer data = wire.read(piece(buffer, request, done));
                if (error == OK) {
                    error = attempt(() -> device.write(offset, data));
                }
            }
        }
        return error;
    }

    private int zero(Request request) {
        return attempt(() -> device.writeZeros(request.offset(), request.length()));
    }

    private void finishChange(Request request, int error) throws IOException {
        wire.write(reply(request, error == OK && request.forcesUnitAccess() ? attempt(device::flush) : error));
    }

    private static BufferPool.Loan borrowFor(Request request) {
        return PIECES.borrow((int) Math.min(request.length(), PIECE_BYTES));
    }

    private static ByteBuffer piece(ByteBuffer buffer, Request request, long done) {
        return buffer.clear().limit(pieceBytes(request, done));
    }

    /** Pieces meet on block boundaries, so that a crash between two of them tears no block. */
    private static int pieceBytes(Request request, long done) {
        long remaining = request.length() - done;
        return remaining <= PIECE_BYTES
                ? (int) remaining
                : PIECE_BYTES - Math.floorMod(request.offset() + done, BLOCK_BYTES);
    }

    private int attempt(DeviceCall call) {
        try {
            call.run();
            return OK;
        } catch (IOException | RuntimeException e) {
            onDeviceFailure.accept(e);
            return e instanceof StorageFullException ? ENOSPC : EIO;
        }
    }

    private static ByteBuffer reply(Request request, int error) {
        return ByteBuffer.allocate(REPLY_BYTES)
                .putInt(REPLY_MAGIC)
                .putInt(error)
                .putLong(request.cookie())
                .flip();
    }
}
