package dev.ramet.hostd.gateway.http;

import com.google.common.base.Throwables;
import dev.ramet.hostd.gateway.http.Exchange.Stage;
import dev.ramet.hostd.gateway.transport.Background;
import dev.ramet.hostd.gateway.transport.Connections;
import dev.ramet.hostd.gateway.transport.Splice;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Streams a guest connection's requests, one at a time, over one connection to a server. Each side is read only while
 * the other takes what is written, and the two end together. Everything here runs on their loop.
 */
public final class HttpForwarder extends Connections.Quiet {
    private static final int MAX_PIPELINED_REQUESTS = 32;

    private final Channel guest;
    private final Route route;
    private final Duration greeting;
    /** What has been decoded and must wait for the server, or for an earlier response. */
    private final Queue<HttpObject> waiting = new ArrayDeque<>();

    private int waitingRequests;
    private @Nullable Exchange exchange;
    private @Nullable Channel server;
    private @Nullable Future<?> deadline;
    private boolean serverReady;
    private boolean closing;

    private HttpForwarder(Channel guest, Route route, Duration greeting) {
        this.guest = guest;
        this.route = route;
        this.greeting = greeting;
    }

    /** The greeting is how long the guest has for each request's head. */
    public static void serve(Channel guest, Route route, Duration greeting) {
        HttpForwarder forwarder = new HttpForwarder(guest, route, greeting);
        guest.pipeline().addLast(forwarder.new ToGuest(), new Decoders.Requests(), forwarder);
        forwarder.startDeadline();
        guest.config().setAutoRead(true);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (closing || !(message instanceof HttpObject part)) {
            ReferenceCountUtil.release(message);
            return;
        }
        waiting.add(part);
        if (part instanceof HttpRequest && ++waitingRequests > MAX_PIPELINED_REQUESTS) {
            abort();
        }
        advance();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (server != null && serverReady) {
            server.config().setAutoRead(guest.isWritable());
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stop();
    }

    private void advance() {
        try {
            while (!closing && !waiting.isEmpty()) {
                if (exchange == null) {
                    begin((HttpRequest) waiting.element());
                } else if (server != null && serverReady && !exchange.hasRequestEnded()) {
                    send(server, exchange, waiting.remove());
                } else {
                    break;
                }
            }
        } catch (Refusal refusal) {
            refuse(refusal);
        }
        guest.config().setAutoRead(closing || (waiting.isEmpty() && (server == null || server.isWritable())));
    }

    private void begin(HttpRequest request) throws Refusal {
        cancelDeadline();
        waitingRequests--;
        exchange = new Exchange(route, request);
        if (server == null) {
            Future<SocketChannel> socket = Background.runWhileOpen(guest, route::connect);
            var _ = socket.addListener(_ -> connected(socket));
        }
    }

    private static void send(Channel server, Exchange exchange, HttpObject part) throws Refusal {
        try {
            var _ = server.writeAndFlush(part instanceof HttpContent piece ? exchange.forServer(piece) : part);
        } finally {
            ReferenceCountUtil.release(part);
        }
    }

    private void connected(Future<SocketChannel> socket) {
        if (!socket.isSuccess()) {
            refuse(unreachable(socket.cause()));
            return;
        }
        Channel channel = Connections.beside(guest, socket.getNow());
        server = channel;
        if (closing) {
            Connections.reset(channel);
            return;
        }
        Future<?> secured = route.secure(channel);
        channel.pipeline()
                .addLast(new HttpRequestEncoder(), new Decoders.Responses(this::isHeadOnly), new ServerSide());
        channel.config().setAutoRead(true);
        var _ = secured.addListener(_ -> {
            serverReady = secured.isSuccess();
            if (serverReady) {
                advance();
            } else {
                refuse(unreachable(secured.cause()));
            }
        });
    }

    /** Nothing has been sent yet, so the cause cannot quote a secret. */
    private Refusal unreachable(Throwable cause) {
        if (cause instanceof Refusal refusal) {
            return refusal;
        }
        Throwable told = cause instanceof IOException ? cause : Throwables.getRootCause(cause);
        String reason = told.getMessage() == null ? "it closed the connection" : told.getMessage();
        return Refusal.badGateway("cannot reach " + route.server() + ": " + reason);
    }

    private void receive(Channel server, Exchange current, Object part) throws Refusal {
        if (part instanceof HttpResponse response) {
            current.receive(response);
            var _ = guest.write(response);
        } else if (part instanceof HttpContent piece) {
            var _ = guest.write(current.forGuest(piece));
        }
        server.config().setAutoRead(guest.isWritable());
        if (part instanceof LastHttpContent && current.stage() != Stage.INTERIM) {
            guest.flush();
            end(server, current);
        }
    }

    private void end(Channel server, Exchange ended) {
        if (ended.stage() == Stage.SWITCHING) {
            switchToWebSocket(server, ended);
        } else if (ended.keepsAlive()) {
            exchange = null;
            startDeadline();
            advance();
        } else {
            closeGently();
        }
    }

    private void switchToWebSocket(Channel server, Exchange handshake) {
        if (!waiting.isEmpty() || !handshake.hasRequestEnded()) {
            abort();
            return;
        }
        handshake.filter().ifPresent(filter -> server.pipeline().addLast(new WebSocketFrames(filter)));
        Splice.join(guest, server);
        // The decoders go last, since each hands on what it has not read.
        guest.pipeline().remove(this).remove(ToGuest.class);
        server.pipeline().remove(ServerSide.class);
        server.pipeline().remove(HttpRequestEncoder.class);
        guest.pipeline().remove(Decoders.Requests.class);
        server.pipeline().remove(Decoders.Responses.class);
    }

    private void refuse(Refusal refusal) {
        if (closing) {
            return;
        }
        // A response that is under way just stops short, which its framing shows.
        if (exchange == null || exchange.stage() == Stage.AWAITED || exchange.stage() == Stage.INTERIM) {
            var _ = guest.write(refusal.response());
        }
        closeGently();
    }

    /** To close with input unread would reset the connection, and the guest might lose the response. */
    private void closeGently() {
        stop();
        guest.config().setAutoRead(true);
        var _ = guest.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(_ -> {
            SslHandler tls = guest.pipeline().get(SslHandler.class);
            var _ = (tls == null ? guest.newSucceededFuture() : tls.closeOutbound()).addListener(_ -> {
                var _ = ((DuplexChannel) guest).shutdownOutput();
            });
            startDeadline();
        });
    }

    private void abort() {
        stop();
        Connections.reset(guest);
    }

    private void stop() {
        closing = true;
        cancelDeadline();
        waiting.forEach(ReferenceCountUtil::release);
        waiting.clear();
        if (server != null) {
            var _ = server.close();
        }
    }

    private void startDeadline() {
        cancelDeadline();
        if (guest.isOpen()) {
            deadline = guest.eventLoop().schedule(this::expire, greeting.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void expire() {
        if (closing) {
            var _ = guest.close();
        } else {
            closeGently();
        }
    }

    private void cancelDeadline() {
        if (deadline != null) {
            deadline.cancel(false);
        }
    }

    private boolean isHeadOnly() {
        return exchange != null && exchange.isHeadOnly();
    }

    private final class ServerSide extends Connections.Quiet {
        @Override
        public void channelRead(ChannelHandlerContext context, Object part) {
            try {
                if (exchange == null) {
                    channelInactive(context);
                } else if (!closing) {
                    receive(context.channel(), exchange, part);
                }
            } catch (Refusal refusal) {
                refuse(refusal);
            } finally {
                ReferenceCountUtil.release(part);
            }
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            guest.flush();
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            // Later, since a write in advance() can lead here.
            guest.eventLoop().execute(() -> {
                if (guest.pipeline().context(HttpForwarder.this) != null) {
                    advance();
                }
            });
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            if (closing || !serverReady) {
                return;
            }
            if (exchange == null) {
                closeGently();
            } else {
                refuse(Refusal.badGateway("got no response: " + route.server() + " closed the connection."));
            }
        }
    }

    private final class ToGuest extends HttpResponseEncoder {
        @Override
        protected boolean isContentAlwaysEmpty(HttpResponse response) {
            return isHeadOnly() || super.isContentAlwaysEmpty(response);
        }
    }
}
