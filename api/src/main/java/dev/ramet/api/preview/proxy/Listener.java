package dev.ramet.api.preview.proxy;

import dev.ramet.api.preview.wire.ClientSocket;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The proxy's port. Each connection is served by a virtual thread. */
final class Listener implements AutoCloseable {
    private static final int EVENT_LOOPS = 2;
    private static final int MAX_READ_BYTES = 128 * 1024;
    private static final int TRIES_FOR_FREE_PORT = 10;

    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(
            EVENT_LOOPS, new DefaultThreadFactory("preview", true), NioIoHandler.newFactory());
    private final List<Channel> bound = new ArrayList<>();
    /** Also closes one that is accepted while it closes, which the loops' own shutdown can miss. */
    private final ChannelGroup accepted = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, true);

    private final ProxyLimits limits;
    private final Semaphore connections;
    private volatile Consumer<ClientSocket> server = ClientSocket::abort;

    /** Binds at once, so that the port is known, but accepts nothing before {@link #start}. */
    Listener(InetSocketAddress address, ProxyLimits limits) throws IOException {
        this.limits = limits;
        this.connections = new Semaphore(limits.connections());
        try {
            bindAll(address, address.getPort() == 0 ? TRIES_FOR_FREE_PORT : 1);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    int port() {
        return ((InetSocketAddress) bound.getFirst().localAddress()).getPort();
    }

    void start(Consumer<ClientSocket> server) {
        this.server = server;
        bound.forEach(channel -> channel.config().setAutoRead(true));
    }

    @Override
    public void close() {
        unbind();
        accepted.close().awaitUninterruptibly();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private void bindAll(InetSocketAddress address, int triesLeft) throws IOException {
        try {
            bind(address.getAddress(), address.getPort());
            for (InetAddress other : otherLoopbacks(address.getAddress())) {
                bind(other, port());
            }
        } catch (BindException taken) {
            if (triesLeft == 1) {
                throw taken;
            }
            unbind();
            bindAll(address, triesLeft - 1);
        }
    }

    private void unbind() {
        bound.forEach(channel -> channel.close().awaitUninterruptibly());
        bound.clear();
    }

    /** A browser tries both for *.localhost, and would hand its token to whoever held the other. */
    private static List<InetAddress> otherLoopbacks(InetAddress address) throws SocketException {
        List<InetAddress> others = new ArrayList<>();
        for (InetAddress loopback : List.of(NetUtil.LOCALHOST4, NetUtil.LOCALHOST6)) {
            if (address.isLoopbackAddress()
                    && !address.equals(loopback)
                    && NetworkInterface.getByInetAddress(loopback) != null) {
                others.add(loopback);
            }
        }
        return others;
    }

    private void bind(InetAddress address, int port) throws BindException {
        ChannelFuture binding = new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .option(ChannelOption.AUTO_READ, false)
                .childOption(
                        ChannelOption.RECVBUF_ALLOCATOR, new AdaptiveRecvByteBufAllocator(64, 2048, MAX_READ_BYTES))
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel);
                    }
                })
                .bind(address, port)
                .awaitUninterruptibly();
        if (!binding.isSuccess()) {
            throw new BindException("Previews cannot listen on %s (%s). Set RAMET_PREVIEW_PORT to a free port."
                    .formatted(
                            NetUtil.toSocketAddressString(new InetSocketAddress(address, port)),
                            binding.cause().getMessage()));
        }
        bound.add(binding.channel());
    }

    private void accept(SocketChannel channel) {
        if (!connections.tryAcquire()) {
            Refusal full = Refusal.busy(limits.connections() + " connections for the server");
            channel.config().setAutoRead(false);
            channel.writeAndFlush(Unpooled.wrappedBuffer(
                            OwnAnswers.refusing(null, full).toByteArray()))
                    .addListener(ChannelFutureListener.CLOSE);
            return;
        }
        channel.closeFuture().addListener(_ -> connections.release());
        ClientSocket client = new ClientSocket(channel, limits.clientPatience());
        channel.pipeline().addLast(client);
        accepted.add(channel);
        Thread.ofVirtual().name("preview-connection").start(() -> server.accept(client));
    }
}
