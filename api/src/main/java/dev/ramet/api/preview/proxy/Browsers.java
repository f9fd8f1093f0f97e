package dev.ramet.api.preview.proxy;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;

/** What a browser says of a request's purpose, in headers that no page can set. */
final class Browsers {
    private static final String MODE = "Sec-Fetch-Mode";
    private static final String SITE = "Sec-Fetch-Site";
    private static final String DESTINATION = "Sec-Fetch-Dest";

    private Browsers() {}

    /** Whether the answer becomes a document. Over plain HTTP to a real name, browsers send only Accept. */
    static boolean wantsPage(HttpHeaders headers) {
        return headers.contains(MODE)
                ? headers.contains(MODE, "navigate", true)
                : headers.get(HttpHeaderNames.ACCEPT, "").contains("text/html");
    }

    static boolean isForFrame(HttpHeaders headers) {
        return headers.contains(MODE, "navigate", true)
                && !headers.get(DESTINATION, "document").equals("document");
    }

    /** A link that was followed or a frame that is loading: the page that caused it cannot read the answer. */
    static boolean isPlainNavigation(HttpRequest request) {
        return request.method().equals(HttpMethod.GET) && request.headers().contains(MODE, "navigate", true);
    }

    /** A WebSocket's handshake may have only Origin. */
    static boolean isFromElsewhere(HttpHeaders headers, String ownOrigin) {
        String site = headers.get(SITE);
        return site == null
                ? !headers.get(HttpHeaderNames.ORIGIN, ownOrigin).equalsIgnoreCase(ownOrigin)
                : !site.equals("same-origin") && !site.equals("none");
    }

    static boolean installsServiceWorker(HttpHeaders headers) {
        return headers.contains("Service-Worker");
    }
}
