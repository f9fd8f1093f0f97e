package dev.ramet.blockstore.nbd;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** A client's socket, for one thread at a time. It has a selector because a unix socket has no timed read. */
final class Wire implements Closeable {
    static final long FOREVER = 0;

    /** One system call then fetches all the requests that a client has queued. */
    private static final int READ_AHEAD_BYTES = 1024;

    private final ByteBuffer ahead = ByteBuffer.allocate(READ_AHEAD_BYTES).flip();
    private final SocketChannel channel;
    private final Selector selector;
    private final SelectionKey key;

    /** Closes the channel if it fails. */
    static Wire over(SocketChannel channel) throws IOException {
        try {
            channel.configureBlocking(false);
            // As far as the host allows, a whole reply then goes out without a wait for the client.
            channel.setOption(StandardSocketOptions.SO_SNDBUF, Transmission.PIECE_BYTES);
            return new Wire(channel);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private Wire(SocketChannel channel) throws IOException {
        this.channel = channel;
        this.selector = Selector.open();
        this.key = channel.register(selector, SelectionKey.OP_READ);
    }

    /** Whether there is something to read, or the client has gone, within the time. */
    boolean awaitInput(long timeoutMillis) throws IOException {
        return ahead.hasRemaining() || await(SelectionKey.OP_READ, timeoutMillis);
    }

    /** Whether so many bytes have been received already. */
    boolean holds(int length) {
        return ahead.remaining() >= length;
    }

    /** Fills {@code target} and flips it. */
    ByteBuffer read(ByteBuffer target) throws IOException {
        while (target.hasRemaining()) {
            if (ahead.hasRemaining()) {
                int length = Math.min(ahead.remaining(), target.remaining());
                target.put(ahead.slice(ahead.position(), length));
                ahead.position(ahead.position() + length);
            } else if (target.remaining() >= READ_AHEAD_BYTES) {
                receive(target);
            } else {
                try {
                    receive(ahead.clear());
                } finally {
                    ahead.flip();
                }
            }
        }
        return target.flip();
    }

    ByteBuffer read(int length) throws IOException {
        return read(ByteBuffer.allocate(length));
    }

    void write(ByteBuffer head, ByteBuffer body) throws IOException {
        ByteBuffer[] both = {head, body};
        channel.write(both);
        while (head.hasRemaining() || body.hasRemaining()) {
            await(SelectionKey.OP_WRITE, FOREVER);
            channel.write(both);
        }
    }

    void write(ByteBuffer bytes) throws IOException {
        write(bytes, ByteBuffer.allocate(0));
    }

    /** Any thread may call this; it ends a wait in progress. */
    @Override
    public void close() throws IOException {
        try (channel) {
            selector.close();
        }
    }

    private void receive(ByteBuffer target) throws IOException {
        int count = channel.read(target);
        if (count < 0) {
            throw new EOFException("the client closed the connection");
        }
        if (count == 0) {
            await(SelectionKey.OP_READ, FOREVER);
        }
    }

    private boolean await(int operation, long timeoutMillis) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("interrupted while waiting for the client");
        }
        try {
            key.interestOps(operation);
            return selector.select(_ -> {}, timeoutMillis) > 0;
        } catch (ClosedSelectorException | CancelledKeyException e) {
            throw (IOException) new ClosedChannelException().initCause(e);
        }
    }
}
