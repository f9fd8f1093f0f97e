package dev.ramet.hostd.gateway.http;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.Optional;

/** One request and its response: how far each has come, and what of them is passed on. Trailers are not. */
final class Exchange {
    enum Stage {
        AWAITED,
        INTERIM,
        SWITCHING,
        FINAL
    }

    private final Route route;
    private final boolean headOnly;
    private final boolean takesChunks;
    private final boolean webSocket;
    private final boolean requestHasBody;
    private boolean keepAlive;
    private boolean requestEnded;
    private Stage stage = Stage.AWAITED;
    private Optional<Filter> filter = Optional.empty();

    /** Makes the request into the one for the server. */
    Exchange(Route route, HttpRequest request) throws Refusal {
        Messages.check(request);
        this.route = route;
        headOnly = request.method().equals(HttpMethod.HEAD);
        takesChunks = request.protocolVersion().equals(HttpVersion.HTTP_1_1);
        webSocket = Messages.namesWebSocket(request);
        requestHasBody = Messages.declaresBody(request);
        keepAlive = takesChunks && HttpUtil.isKeepAlive(request);
        Messages.dropHopByHop(request.headers());
        if (webSocket) {
            Messages.upgradeToWebSocket(request.headers());
        }
        route.prepare(request);
    }

    /** Borrows the piece. */
    HttpContent forServer(HttpContent piece) throws Refusal {
        // Netty reads a body that no header declares after a handshake of WebSocket's first drafts.
        if (piece.decoderResult().isFailure()
                || (!requestHasBody && piece.content().isReadable())) {
            throw Refusal.invalid(400, "cannot read the request's body.");
        }
        requestEnded = piece instanceof LastHttpContent;
        return requestEnded ? new DefaultLastHttpContent(piece.content().retain()) : piece.retain();
    }

    /** Makes the response into the one for the guest. */
    void receive(HttpResponse response) throws Refusal {
        if (response.decoderResult().isFailure()
                || Messages.hasLongConnectionHeader(response)
                || !Messages.isHttp1(response)
                || !Messages.isFramedPlainly(response)) {
            throw Refusal.badGateway("got a malformed response from " + route.server() + ".");
        }
        Stage next = stageOf(response);
        boolean serverStays = HttpUtil.isKeepAlive(response);
        Messages.dropHopByHop(response.headers());
        response.setProtocolVersion(HttpVersion.HTTP_1_1);
        filter = route.inspect(response);
        if (next == Stage.SWITCHING) {
            Messages.upgradeToWebSocket(response.headers());
        } else if (next == Stage.FINAL) {
            keepAlive = keepAlive && serverStays && requestEnded;
            frame(response);
        }
        stage = next;
    }

    private Stage stageOf(HttpResponse response) throws Refusal {
        if (response.status().code() != 101) {
            return response.status().codeClass() == HttpStatusClass.INFORMATIONAL ? Stage.INTERIM : Stage.FINAL;
        }
        if (!webSocket || !Messages.namesWebSocket(response)) {
            throw Refusal.badGateway("passes on no upgrade but to a WebSocket that was asked for.");
        }
        return Stage.SWITCHING;
    }

    private void frame(HttpResponse response) {
        int status = response.status().code();
        boolean hasBody = !headOnly && status != 204 && status != 304;
        // A filter may change the length.
        if (hasBody && (filter.isPresent() || !HttpUtil.isContentLengthSet(response))) {
            response.headers().remove(HttpHeaderNames.CONTENT_LENGTH);
            HttpUtil.setTransferEncodingChunked(response, takesChunks);
        }
        HttpUtil.setKeepAlive(response, keepAlive);
    }

    /** Borrows the piece. */
    HttpContent forGuest(HttpContent piece) throws Refusal {
        if (piece.decoderResult().isFailure()) {
            throw Refusal.badGateway("got a malformed body from " + route.server() + ".");
        }
        boolean last = piece instanceof LastHttpContent;
        var bytes = filter.isPresent()
                ? Unpooled.wrappedBuffer(filter.get().pass(ByteBufUtil.getBytes(piece.content()), last))
                : piece.content().retain();
        return last ? new DefaultLastHttpContent(bytes) : new DefaultHttpContent(bytes);
    }

    Stage stage() {
        return stage;
    }

    Optional<Filter> filter() {
        return filter;
    }

    boolean isHeadOnly() {
        return headOnly;
    }

    boolean hasRequestEnded() {
        return requestEnded;
    }

    boolean keepsAlive() {
        return keepAlive;
    }
}
