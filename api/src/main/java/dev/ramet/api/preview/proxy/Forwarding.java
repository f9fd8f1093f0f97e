package dev.ramet.api.preview.proxy;

import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Rewrites the heads of one visit. The guest's server sees a request to {@code localhost:PORT} from a page of that
 * origin, which is what development servers accept unconfigured, and the client sees the preview's own origin.
 */
final class Forwarding {
    /** Content-Length is among them because the framing is always stated anew. */
    private static final Set<String> HOP_BY_HOP = Set.of(
            "connection",
            "content-length",
            "http2-settings",
            "keep-alive",
            "proxy-authenticate",
            "proxy-authorization",
            "proxy-connection",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade");

    /** Some servers read an underscore as a hyphen. */
    private static final Pattern NOT_FOR_GUEST = Pattern.compile("expect|forwarded|x.real.ip|x.forwarded.*");

    /** These reach other previews, outlast this one, speak for Ramet, or command an nginx in front. */
    private static final Pattern NOT_FOR_CLIENT = Pattern.compile(
            "alt-svc|clear-site-data|set-cookie2|strict-transport-security|x-ramet-.*|x-accel-(?!buffering$).*");

    /** After an upgrade to one of these, more requests would pass with nobody to check them. */
    private static final Pattern CARRIES_HTTP = Pattern.compile("(?i)(^|,)\\s*(h2|http|tls)");

    private static final Pattern DOMAIN_ATTRIBUTE = Pattern.compile("(?i);\\s*domain\\s*(=[^;]*)?(?=;|$)");
    private static final Pattern LOOPBACK_URL = Pattern.compile(
            "(?i)(?:https?:)?//(?:localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1?])(?::([0-9]+))?(?=[/?#]|$)");

    private final Visit visit;
    private final HttpRequest request;
    private final String guestHost;

    Forwarding(Visit visit) {
        this.visit = visit;
        this.request = visit.request();
        this.guestHost = "localhost:" + visit.preview().port();
    }

    /** Raw bytes beyond ASCII are escaped, which every server reads the same way. */
    static String targetOf(HttpRequest request) {
        return request.uri()
                .chars()
                .mapToObj(octet -> octet < 0x80 ? Character.toString(octet) : "%%%02X".formatted(octet))
                .collect(Collectors.joining());
    }

    boolean hasBody() {
        return HttpUtil.isTransferEncodingChunked(request) || HttpUtil.getContentLength(request, 0L) > 0;
    }

    boolean asksToUpgrade() {
        String protocols = protocolsOf(request);
        return !protocols.isEmpty()
                && request.headers().containsValue(HttpHeaderNames.CONNECTION, "upgrade", true)
                && request.protocolVersion().equals(HttpVersion.HTTP_1_1)
                && !hasBody()
                && !CARRIES_HTTP.matcher(protocols).find();
    }

    boolean isAgreedUpgrade(HttpResponse answer) {
        return asksToUpgrade() && request.headers().containsValue(HttpHeaderNames.UPGRADE, protocolsOf(answer), true);
    }

    HttpRequest toGuest(String clientAddress) {
        HttpRequest forwarded = new DefaultHttpRequest(HttpVersion.HTTP_1_1, request.method(), targetOf(request));
        HttpHeaders headers = forwarded.headers();
        copy(request, forwarded, NOT_FOR_GUEST.asMatchPredicate());
        rewrite(headers, HttpHeaderNames.ORIGIN, this::towardsGuest);
        rewrite(headers, HttpHeaderNames.REFERER, this::towardsGuest);
        List<String> earlierHops = request.headers().getAll("X-Forwarded-For");
        headers.set("Host", guestHost)
                .set("X-Forwarded-Host", visit.origin().host())
                .set("X-Forwarded-Proto", visit.origin().scheme())
                .set(
                        "X-Forwarded-For",
                        Stream.concat(earlierHops.stream(), Stream.of(clientAddress))
                                .collect(Collectors.joining(", ")));
        if (HttpUtil.isTransferEncodingChunked(request)) {
            headers.set("Transfer-Encoding", "chunked");
        }
        if (asksToUpgrade()) {
            headers.set("Connection", "Upgrade").set("Upgrade", protocolsOf(request));
        } else {
            // A connection for each request: nothing that the guest sends can be taken for a later answer.
            headers.set("Connection", "close");
        }
        return forwarded;
    }

    /** {@code reusable} is whether the client's connection could take another request afterwards. */
    HttpResponse toClient(HttpResponse answer, boolean reusable) {
        HttpResponseStatus status = HttpResponseStatus.valueOf(answer.status().code());
        HttpResponse forwarded = new DefaultHttpResponse(HttpVersion.HTTP_1_1, status);
        HttpHeaders headers = forwarded.headers();
        copy(answer, forwarded, NOT_FOR_CLIENT.asMatchPredicate());
        rewrite(headers, HttpHeaderNames.LOCATION, this::towardsClient);
        rewrite(headers, HttpHeaderNames.CONTENT_LOCATION, this::towardsClient);
        confineCookies(headers);
        if (status.equals(HttpResponseStatus.SWITCHING_PROTOCOLS)) {
            headers.set("Connection", "Upgrade").set("Upgrade", protocolsOf(answer));
            return forwarded;
        }
        boolean modern = request.protocolVersion().equals(HttpVersion.HTTP_1_1);
        if (modern && !HttpUtil.isContentLengthSet(forwarded) && !status.equals(HttpResponseStatus.NOT_MODIFIED)) {
            headers.set("Transfer-Encoding", "chunked");
        }
        HttpUtil.setKeepAlive(forwarded, reusable && modern && HttpUtil.isKeepAlive(request));
        return forwarded;
    }

    private void confineCookies(HttpHeaders headers) {
        List<String> cookies = headers.getAll(HttpHeaderNames.SET_COOKIE).stream()
                .filter(cookie -> !Credentials.isOurCookie(cookie))
                .map(cookie -> DOMAIN_ATTRIBUTE.matcher(cookie).replaceAll(""))
                .toList();
        headers.set("Set-Cookie", cookies);
        if (visit.newCookie() != null) {
            headers.add("Set-Cookie", visit.newCookie());
        }
    }

    /** Another origin stays as it is, so that the server's own check of it still works. */
    private String towardsGuest(String url) {
        String own = visit.origin().url();
        return url.equals(own) || url.startsWith(own + "/") ? "http://" + guestHost + url.substring(own.length()) : url;
    }

    private String towardsClient(String url) {
        Matcher loopback = LOOPBACK_URL.matcher(url);
        if (!loopback.lookingAt()) {
            return url;
        }
        // A server that takes its port from X-Forwarded-Proto leaves it out.
        boolean ownPort = loopback.group(1) == null
                || loopback.group(1).equals(Integer.toString(visit.preview().port()));
        return ownPort ? visit.origin().url() + url.substring(loopback.end()) : url;
    }

    private static String protocolsOf(HttpMessage message) {
        return String.join(", ", message.headers().getAll(HttpHeaderNames.UPGRADE));
    }

    private static void copy(HttpMessage from, HttpMessage to, Predicate<String> withheld) {
        Set<String> ownHop = new HashSet<>(HOP_BY_HOP);
        for (String names : from.headers().getAll(HttpHeaderNames.CONNECTION)) {
            Stream.of(names.toLowerCase(Locale.ROOT).split(","))
                    .map(String::strip)
                    .forEach(ownHop::add);
        }
        for (Map.Entry<String, String> header : from.headers()) {
            String name = header.getKey().toLowerCase(Locale.ROOT);
            if (!ownHop.contains(name) && !withheld.test(name)) {
                to.headers().add(header.getKey(), header.getValue());
            }
        }
        if (HttpUtil.isContentLengthSet(from) && !HttpUtil.isTransferEncodingChunked(from)) {
            to.headers().set("Content-Length", HttpUtil.getContentLength(from));
        }
    }

    private static void rewrite(HttpHeaders headers, CharSequence name, UnaryOperator<String> change) {
        headers.set(name, headers.getAll(name).stream().map(change).toList());
    }
}
