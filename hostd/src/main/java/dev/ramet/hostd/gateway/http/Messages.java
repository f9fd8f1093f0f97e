package dev.ramet.hostd.gateway.http;

import static io.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpHeaderNames.SEC_WEBSOCKET_EXTENSIONS;
import static io.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;
import static io.netty.handler.codec.http.HttpHeaderNames.UPGRADE;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The rules for a message's head. Each is decoded and framed anew, so both ends see the same boundaries. */
public final class Messages {
    private static final int MAX_CONNECTION_HEADER_BYTES = 256;
    private static final Pattern ORIGIN_FORM = Pattern.compile("/[!-~]*");
    private static final Set<String> REFUSED_METHODS = Set.of("CONNECT", "TRACE", "TRACK");
    private static final Set<String> FRAMING =
            Set.of("host", "content-length", "transfer-encoding", "content-encoding");
    private static final List<String> HOP_BY_HOP = List.of(
            "connection",
            "keep-alive",
            "proxy-authenticate",
            "proxy-authorization",
            "proxy-connection",
            "te",
            "trailer",
            "upgrade");

    private Messages() {}

    static void check(HttpRequest request) throws Refusal {
        if (request.decoderResult().cause() instanceof TooLongFrameException) {
            throw Refusal.invalid(431, "takes a request line of up to 16 KiB, and 256 headers in 64 KiB.");
        }
        if (hasLongConnectionHeader(request)) {
            throw Refusal.invalid(431, "takes a Connection header of up to 256 bytes.");
        }
        if (request.decoderResult().isFailure() || !isHttp1(request) || !isFramedPlainly(request)) {
            throw Refusal.invalid(400, "takes only well-formed HTTP/1.1 or 1.0, with one length or chunked.");
        }
        if (REFUSED_METHODS.contains(Ascii.toUpperCase(request.method().name()))) {
            throw Refusal.invalid(405, "does not pass on " + request.method() + ".");
        }
        if (!ORIGIN_FORM.matcher(request.uri()).matches()
                || request.headers().getAll(HOST).size() > 1) {
            throw Refusal.invalid(400, "needs a target that is an ASCII path, and a single Host header.");
        }
    }

    /** Each name in it costs a search of the headers. */
    static boolean hasLongConnectionHeader(HttpMessage message) {
        return String.join(",", message.headers().getAll(CONNECTION)).length() > MAX_CONNECTION_HEADER_BYTES;
    }

    static boolean isHttp1(HttpMessage message) {
        return message.protocolVersion().equals(HttpVersion.HTTP_1_1)
                || message.protocolVersion().equals(HttpVersion.HTTP_1_0);
    }

    static boolean isFramedPlainly(HttpMessage message) {
        List<String> codings = message.headers().getAll(TRANSFER_ENCODING);
        return codings.isEmpty()
                || (codings.size() == 1
                        && Ascii.equalsIgnoreCase(codings.getFirst(), "chunked")
                        && message.protocolVersion().equals(HttpVersion.HTTP_1_1)
                        && !message.headers().contains(CONTENT_LENGTH));
    }

    static boolean declaresBody(HttpMessage message) {
        return HttpUtil.isTransferEncodingChunked(message) || HttpUtil.isContentLengthSet(message);
    }

    static boolean namesWebSocket(HttpMessage message) {
        return message.headers().containsValue(CONNECTION, HttpHeaderValues.UPGRADE, true)
                && message.headers().containsValue(UPGRADE, HttpHeaderValues.WEBSOCKET, true);
    }

    /** Removes the headers that are about one connection. Those that frame or route a message cannot be named as such. */
    static void dropHopByHop(HttpHeaders headers) {
        for (String named : Splitter.on(',').trimResults().split(String.join(",", headers.getAll(CONNECTION)))) {
            if (!FRAMING.contains(Ascii.toLowerCase(named))) {
                headers.remove(named);
            }
        }
        HOP_BY_HOP.forEach(headers::remove);
    }

    /** Without extensions, since a filter cannot see into compressed frames. */
    static void upgradeToWebSocket(HttpHeaders headers) {
        headers.set(CONNECTION, "Upgrade")
                .set(UPGRADE, HttpHeaderValues.WEBSOCKET)
                .remove(SEC_WEBSOCKET_EXTENSIONS);
    }

    /** The Host header in lower case, without a trailing dot or the given port. Empty if there is none. */
    public static String hostOf(HttpRequest request, int port) {
        return Ascii.toLowerCase(request.headers().get(HOST, "")).replaceFirst("\\.?(:" + port + ")?\\z", "");
    }
}
