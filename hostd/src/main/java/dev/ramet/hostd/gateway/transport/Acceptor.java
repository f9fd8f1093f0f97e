package dev.ramet.hostd.gateway.transport;

import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Listens to one guest, and bounds its connections in number, rate and idle time. All run on the listener's loop. */
public final class Acceptor extends NioServerSocketChannel {
    private static final int CONNECTIONS_PER_SECOND = 100;
    private static final int CONNECTION_BURST = 1000;
    /** What one read decodes into is held until its turn comes. */
    private static final int MAX_READ_BYTES = 16 * 1024;

    private final int maxConnections;
    private final Duration silence;
    private final Consumer<GuestConnection> service;
    private final Allowance allowance = new Allowance(CONNECTIONS_PER_SECOND, CONNECTION_BURST);
    private final Set<GuestConnection> connections = new HashSet<>();

    /** The service adds its handlers to each new connection. */
    public Acceptor(
            ServerSocketChannel bound, int maxConnections, Duration silence, Consumer<GuestConnection> service) {
        super(bound);
        this.maxConnections = maxConnections;
        this.silence = silence;
        this.service = service;
        pipeline().addLast(new Admission());
    }

    @Override
    protected int doReadMessages(List<Object> accepted) throws IOException {
        SocketChannel socket = javaChannel().accept();
        if (socket == null) {
            return 0;
        }
        accepted.add(new GuestConnection(this, socket));
        return 1;
    }

    /** Resets the connections that a change of settings has forbidden. Call it on the loop. */
    public void recheck() {
        List.copyOf(connections).forEach(GuestConnection::recheck);
    }

    @Override
    protected void doClose() throws Exception {
        super.doClose();
        List.copyOf(connections).forEach(Connections::reset);
    }

    private final class Admission extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object accepted) {
            GuestConnection guest = (GuestConnection) accepted;
            var _ = eventLoop().register(guest);
            if (connections.size() >= maxConnections || !allowance.take()) {
                Connections.reset(guest);
                return;
            }
            connections.add(guest);
            var _ = guest.closeFuture().addListener(_ -> connections.remove(guest));
            guest.config().setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(64, 2048, MAX_READ_BYTES));
            guest.pipeline().addLast(new Silence(silence));
            service.accept(guest);
        }

        /** Most likely hostd is out of descriptors, and to accept again at once would spin. */
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            config().setAutoRead(false);
            var _ = eventLoop().schedule(() -> config().setAutoRead(true), 1, TimeUnit.SECONDS);
        }
    }

    private static final class Silence extends IdleStateHandler {
        Silence(Duration limit) {
            super(0, 0, limit.toMillis(), TimeUnit.MILLISECONDS);
        }

        @Override
        protected void channelIdle(ChannelHandlerContext context, IdleStateEvent event) {
            Connections.reset(context.channel());
        }
    }
}
