package dev.ramet.api.preview.proxy;

import static org.springframework.web.util.HtmlUtils.htmlEscape;

import com.google.protobuf.ByteString;
import dev.ramet.api.preview.wire.MessageWriter;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import org.jspecify.annotations.Nullable;

/** The responses that the proxy makes itself. The connection closes after each, since a body may be unread. */
final class OwnAnswers {
    /** Marks a response as the proxy's. No guest can send it. */
    static final String ERROR_HEADER = "X-Ramet-Error";

    private OwnAnswers() {}

    /** A page for a browser, and plain text for the rest. The request is null if it could not be parsed. */
    static ByteString refusing(@Nullable HttpRequest request, Refusal refusal) {
        boolean html = request != null && Browsers.wantsPage(request.headers());
        String text = html ? page(refusal) : refusal.title + ". " + refusal.advice + "\n";
        ByteString body = ByteString.copyFromUtf8(text);
        HttpResponse response = response(refusal.status, body.size());
        HttpHeaders headers = response.headers()
                .set(ERROR_HEADER, refusal.code)
                .set(HttpHeaderNames.CONTENT_TYPE, (html ? "text/html" : "text/plain") + "; charset=utf-8")
                .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'");
        if (refusal.status == HttpResponseStatus.UNAUTHORIZED.code()) {
            headers.set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
        }
        if (refusal.status == HttpResponseStatus.SERVICE_UNAVAILABLE.code()) {
            headers.set(HttpHeaderNames.RETRY_AFTER, 1);
        }
        ByteString head = new MessageWriter(response).head();
        return request != null && request.method().equals(HttpMethod.HEAD) ? head : head.concat(body);
    }

    static ByteString redirecting(String location, String cookie) {
        HttpResponse response = response(HttpResponseStatus.TEMPORARY_REDIRECT.code(), 0);
        response.headers().set(HttpHeaderNames.LOCATION, location).set(HttpHeaderNames.SET_COOKIE, cookie);
        return new MessageWriter(response).head();
    }

    private static String page(Refusal refusal) {
        return """
                <!doctype html>
                <html lang="en">
                <meta charset="utf-8">
                <meta name="viewport" content="width=device-width">
                <meta name="color-scheme" content="light dark">
                <title>%1$s</title>
                <body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 20vh auto 0; padding: 0 1rem">
                <h1 style="font-size: 1.5rem">%1$s</h1>
                <p>%2$s</p>
                <p style="opacity: 0.7">Ramet preview &middot; %3$d %4$s</p>
                """.formatted(htmlEscape(refusal.title), htmlEscape(refusal.advice), refusal.status, refusal.code);
    }

    private static HttpResponse response(int status, int bodyBytes) {
        HttpResponse response = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status));
        response.headers()
                .set(HttpHeaderNames.CONTENT_LENGTH, bodyBytes)
                .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
                .set(HttpHeaderNames.CONNECTION, "close");
        return response;
    }
}
