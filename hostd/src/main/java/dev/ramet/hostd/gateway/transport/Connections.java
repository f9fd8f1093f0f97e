package dev.ramet.hostd.gateway.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/** Opens and closes connections. */
public final class Connections {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    private Connections() {}

    /** Blocks. */
    public static SocketChannel connect(InetSocketAddress address) throws IOException {
        SocketChannel socket = SocketChannel.open();
        try {
            socket.socket().connect(address, (int) CONNECT_TIMEOUT.toMillis());
            return socket;
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    /** Puts a connected socket on a guest connection's loop, from that loop. It is read only when asked. */
    public static Channel beside(Channel guest, SocketChannel socket) {
        Channel server = new NioSocketChannel(socket);
        server.config().setAutoRead(false);
        // A server may answer and close before it has read all: a failed write must not lose that answer.
        server.config().setAutoClose(false);
        server.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        var _ = guest.eventLoop().register(server);
        return server;
    }

    /** Closes at once, past any TLS handler that would wait to say goodbye, and so that the peer sees an error. */
    public static void reset(Channel channel) {
        if (channel.isOpen()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
            ChannelHandlerContext first = channel.pipeline().firstContext();
            Future<?> _ = first == null ? channel.close() : first.close();
        }
    }

    /** A handler that closes on any error. Errors are not logged: a guest causes them at will, and they quote traffic. */
    public static class Quiet extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            reset(context.channel());
        }
    }
}
