package dev.ramet.hostd.gateway.transport;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Copies what one connection reads to another, no faster than that one takes it. */
public final class Splice extends Connections.Quiet {
    private static final int DRAIN_SECONDS = 60;

    private final Channel peer;

    private Splice(Channel peer) {
        this.peer = peer;
    }

    /** Joins two connections of one loop, behind the handlers that they have. */
    public static void join(Channel one, Channel other) {
        attach(one, other);
        attach(other, one);
    }

    private static void attach(Channel source, Channel sink) {
        // TLS has its own way to end, and an end of its stream without that is an error.
        source.config()
                .setOption(ChannelOption.ALLOW_HALF_CLOSURE, source.pipeline().get(SslHandler.class) == null);
        source.pipeline().addLast(new Splice(sink));
        source.config().setAutoRead(sink.isWritable());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        var _ = peer.writeAndFlush(bytes);
        context.channel().config().setAutoRead(peer.isWritable());
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        peer.config().setAutoRead(context.channel().isWritable());
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            var _ = peer.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(_ -> passOnEnd(context.channel()));
        }
    }

    private void passOnEnd(Channel source) {
        Future<?> _ =
                ((DuplexChannel) source).isOutputShutdown() ? source.close() : ((DuplexChannel) peer).shutdownOutput();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        Future<?> deadline = peer.eventLoop().schedule(() -> Connections.reset(peer), DRAIN_SECONDS, TimeUnit.SECONDS);
        var _ = peer.closeFuture().addListener(_ -> deadline.cancel(false));
        var _ = peer.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(_ -> {
            var _ = peer.close();
        });
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        Connections.reset(peer);
        super.exceptionCaught(context, cause);
    }
}
