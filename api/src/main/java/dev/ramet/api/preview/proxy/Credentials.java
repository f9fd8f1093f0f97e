package dev.ramet.api.preview.proxy;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Ramet's credentials, taken out of a request. What is left of it, valid or not, is the guest's to see. */
final class Credentials {
    static final String QUERY_PARAMETER = "ramet_token";

    private static final String TOKEN_HEADER = "E2B-Traffic-Access-Token";
    private static final String COOKIE = "ramet_preview";
    private static final String FRAME_COOKIE = COOKIE + "_frame";
    /** Browsers let no other host set a cookie with this prefix. */
    private static final String SECURE_PREFIX = "__Host-";

    private static final String BEARER = "Bearer ";

    final List<String> queryTokens = new ArrayList<>();
    final List<String> headerTokens = new ArrayList<>();
    final List<String> cookieTokens = new ArrayList<>();
    /** The cookie tokens that were given to a frame. */
    final List<String> frameTokens = new ArrayList<>();

    final List<String> bearers = new ArrayList<>();

    private Credentials() {}

    static Credentials takeFrom(HttpRequest request, Predicate<String> isOurBearer) {
        Credentials taken = new Credentials();
        HttpHeaders headers = request.headers();
        request.setUri(withoutToken(request.uri(), taken.queryTokens));
        headers.set(
                HttpHeaderNames.REFERER,
                headers.getAll(HttpHeaderNames.REFERER).stream()
                        .map(referer -> withoutToken(referer, new ArrayList<>()))
                        .toList());
        taken.headerTokens.addAll(headers.getAll(TOKEN_HEADER));
        headers.remove(TOKEN_HEADER);
        taken.takeCookies(headers);
        taken.takeBearers(headers, isOurBearer);
        return taken;
    }

    /**
     * A Set-Cookie value. Browsers withhold an ordinary cookie from a frame in another site's page, so a frame gets
     * one that holds only under that site.
     */
    static String cookieFor(String token, UrlPattern.Origin origin, boolean framed) {
        String name = (origin.isSecure() ? SECURE_PREFIX : "") + (framed ? FRAME_COOKIE : COOKIE);
        return name + "=" + token + "; Path=/; HttpOnly"
                + (framed || origin.isSecure() ? "; Secure" : "")
                + (framed ? "; SameSite=None; Partitioned" : "; SameSite=Lax");
    }

    /** Also true of a cookie without a name, whose value a browser would send as if it were ours. */
    static boolean isOurCookie(String pair) {
        String name = pair.replaceFirst("^[\\s=]+", "").split("=", 2)[0];
        return name.toLowerCase(Locale.ROOT).contains(COOKIE);
    }

    private static String withoutToken(String url, List<String> tokens) {
        int question = url.indexOf('?');
        if (question < 0) {
            return url;
        }
        List<String> kept = new ArrayList<>();
        for (String pair : url.substring(question + 1).split("&", -1)) {
            if (pair.startsWith(QUERY_PARAMETER + "=")) {
                tokens.add(valueOf(pair));
            } else {
                kept.add(pair);
            }
        }
        return url.substring(0, question) + (kept.isEmpty() ? "" : "?" + String.join("&", kept));
    }

    private void takeCookies(HttpHeaders headers) {
        List<String> pairs = headers.getAll(HttpHeaderNames.COOKIE).stream()
                .flatMap(header -> Stream.of(header.split(";")))
                .map(String::strip)
                .toList();
        for (String pair : pairs) {
            if (isOurCookie(pair)) {
                cookieTokens.add(valueOf(pair));
                if (pair.contains(FRAME_COOKIE + "=")) {
                    frameTokens.add(valueOf(pair));
                }
            }
        }
        String kept = pairs.stream().filter(pair -> !isOurCookie(pair)).collect(Collectors.joining("; "));
        headers.set(HttpHeaderNames.COOKIE, kept.isEmpty() ? List.of() : List.of(kept));
    }

    private void takeBearers(HttpHeaders headers, Predicate<String> isOurBearer) {
        List<String> kept = new ArrayList<>();
        for (String header : headers.getAll(HttpHeaderNames.AUTHORIZATION)) {
            String credential = header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                    ? header.substring(BEARER.length()).strip()
                    : header;
            if (isOurBearer.test(credential)) {
                bearers.add(credential);
            } else {
                kept.add(header);
            }
        }
        headers.set(HttpHeaderNames.AUTHORIZATION, kept);
    }

    private static String valueOf(String pair) {
        return pair.substring(pair.indexOf('=') + 1);
    }
}
