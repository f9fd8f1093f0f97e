package dev.ramet.hostd.gateway.http;

import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.Optional;

/** Where one connection's requests go, and what is done to them and to their responses. */
public interface Route {
    /** The server, as the guest is told of it. */
    String server();

    /** Checks and rewrites a well-formed request. The next comes only after its response. */
    void prepare(HttpRequest request) throws Refusal;

    /** Blocks. The message of a failure goes to the guest. */
    SocketChannel connect() throws IOException;

    /** Makes a new connection fit for requests. */
    default Future<?> secure(Channel server) {
        return server.newSucceededFuture();
    }

    /** Checks and rewrites a response's head, and returns the filter for what follows it, if any. */
    Optional<Filter> inspect(HttpResponse response) throws Refusal;
}
