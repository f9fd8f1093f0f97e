package dev.ramet.api.preview.wire;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A client's connection, with calls that block a virtual thread. It reads one buffer ahead and no further, and a write
 * returns once the kernel has the bytes, so each side goes at the other's pace.
 */
public final class ClientSocket extends SimpleChannelInboundHandler<ByteBuf> {
    private static final int WRITE_BYTES = 64 * 1024;
    private static final Duration LINGER = Duration.ofSeconds(2);

    private final SocketChannel channel;
    private final String address;
    private final Duration stallLimit;
    /** An empty piece is the end. */
    private final BlockingQueue<ByteString> pieces = new LinkedBlockingQueue<>();

    private volatile boolean inputEnded;
    private volatile Runnable onInputEnd = () -> {};

    /** {@code stallLimit} is how long a write waits for a client that takes nothing. */
    public ClientSocket(SocketChannel channel, Duration stallLimit) {
        this.channel = channel;
        this.address = NetUtil.toAddressString(channel.remoteAddress().getAddress());
        this.stallLimit = stallLimit;
        channel.config().setAutoRead(false).setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    }

    public String address() {
        return address;
    }

    public boolean isOpen() {
        return channel.isOpen();
    }

    /** Replaces what is run when the client stops sending, and again when the connection closes. It must not block. */
    public void onInputEnd(Runnable action) {
        onInputEnd = action;
        if (inputEnded) {
            action.run();
        }
    }

    /** The next bytes, or none at the end. */
    public ByteString read(Duration wait) throws IOException {
        try {
            ByteString piece = pieces.poll(wait.toNanos(), TimeUnit.NANOSECONDS);
            if (piece == null) {
                throw new SocketTimeoutException("the client is silent");
            }
            if (piece.isEmpty()) {
                pieces.add(piece);
            } else {
                channel.read();
            }
            return piece;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException(e);
        }
    }

    public void write(ByteString data) throws IOException {
        for (int start = 0; start < data.size(); start += WRITE_BYTES) {
            ByteString piece = data.substring(start, Math.min(data.size(), start + WRITE_BYTES));
            ChannelFuture written = channel.writeAndFlush(Unpooled.wrappedBuffer(piece.asReadOnlyByteBuffer()));
            if (!written.awaitUninterruptibly(stallLimit.toMillis()) || !written.isSuccess()) {
                abort();
                throw new IOException("the client takes no more");
            }
        }
    }

    /** Discards what the client still sends for a moment: a close with unread bytes would wipe out the last answer. */
    public void finish() {
        if (!channel.isOpen()) {
            return;
        }
        endInput();
        var _ = channel.shutdownOutput();
        channel.config().setAutoRead(true);
        if (channel.isInputShutdown()) {
            close();
        } else {
            var _ = channel.eventLoop().schedule(this::close, LINGER.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** Resets the connection, so that no client takes a cut answer for a whole one. */
    public void abort() {
        if (channel.isOpen()) {
            channel.eventLoop().execute(() -> {
                if (channel.isOpen()) {
                    channel.config().setSoLinger(0);
                    close();
                }
            });
        }
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        context.read();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        if (!inputEnded) {
            pieces.add(ByteString.copyFrom(bytes.nioBuffer()));
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            endInput();
            if (channel.isOutputShutdown()) {
                close();
            }
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        endInput();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        close();
    }

    private void close() {
        var _ = channel.close();
    }

    private void endInput() {
        inputEnded = true;
        pieces.add(ByteString.EMPTY);
        onInputEnd.run();
    }
}
