package dev.ramet.hostd.gateway.dns;

import dev.ramet.hostd.gateway.transport.Acceptor;
import dev.ramet.hostd.gateway.transport.Connections;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import java.io.IOException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.Optional;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Message;

/** Serves a resolver over UDP and TCP. What is no query gets no answer. */
public final class DnsService {
    private static final int PLAIN_DATAGRAM_BYTES = 512;
    private static final int LENGTH_BYTES = 2;
    private static final int MAX_CONNECTIONS = 16;
    private static final Duration SILENCE = Duration.ofSeconds(30);

    private DnsService() {}

    public static Channel udp(DatagramChannel bound, Resolver resolver) {
        Channel channel = new NioDatagramChannel(bound);
        channel.config().setAutoClose(false);
        channel.pipeline().addLast(new Datagrams(resolver));
        return channel;
    }

    public static Acceptor tcp(ServerSocketChannel bound, Resolver resolver) {
        return new Acceptor(
                bound,
                MAX_CONNECTIONS,
                SILENCE,
                guest -> guest.pipeline()
                        .addLast(
                                new LengthFieldBasedFrameDecoder(
                                        Resolver.MAX_DATAGRAM_BYTES, 0, LENGTH_BYTES, 0, LENGTH_BYTES),
                                new LengthFieldPrepender(LENGTH_BYTES),
                                new Frames(resolver),
                                new Connections.Quiet()));
    }

    private static Optional<Message> query(ByteBuf bytes) {
        try {
            return Optional.of(new Message(ByteBufUtil.getBytes(bytes)))
                    .filter(message -> !message.getHeader().getFlag(Flags.QR));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private static final class Datagrams extends SimpleChannelInboundHandler<DatagramPacket> {
        private final Resolver resolver;

        Datagrams(Resolver resolver) {
            this.resolver = resolver;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
            query(packet.content())
                    .ifPresent(query -> resolver.answer(context.channel().eventLoop(), query, response -> {
                        if (context.channel().isWritable()) {
                            ByteBuf bytes = Unpooled.wrappedBuffer(response.toWire(roomFor(query)));
                            var _ = context.writeAndFlush(new DatagramPacket(bytes, packet.sender()));
                        }
                    }));
        }

        private static int roomFor(Message query) {
            int offered = query.getOPT() == null ? 0 : query.getOPT().getPayloadSize();
            return Math.clamp(offered, PLAIN_DATAGRAM_BYTES, Resolver.MAX_DATAGRAM_BYTES);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            // One bad datagram must neither end the service nor reach the log.
        }
    }

    private static final class Frames extends SimpleChannelInboundHandler<ByteBuf> {
        private final Resolver resolver;

        Frames(Resolver resolver) {
            this.resolver = resolver;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
            query(frame)
                    .ifPresentOrElse(
                            query -> resolver.answer(
                                    context.channel().eventLoop(), query, response -> send(context, response)),
                            () -> Connections.reset(context.channel()));
        }

        private static void send(ChannelHandlerContext context, Message response) {
            if (context.channel().isWritable()) {
                var _ = context.writeAndFlush(Unpooled.wrappedBuffer(response.toWire(Message.MAXLENGTH)));
            } else {
                Connections.reset(context.channel());
            }
        }
    }
}
