package dev.ramet.api.preview;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.preview.Previews;
import dev.ramet.api.Stack;
import dev.ramet.api.access.Access;
import dev.ramet.api.preview.proxy.PreviewProxy;
import dev.ramet.api.preview.proxy.ProxyLimits;
import dev.ramet.api.preview.proxy.UrlPattern;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each test starts a proxy of its own beside the stack's. */
class ProxyOptionsTest extends WithPreview {
    private static final Duration BRIEF = Duration.ofMillis(200);
    private static final Duration LONG = Stack.PATIENCE;

    @Test
    void requestsPastALimitAreRefusedByItsName() throws IOException {
        streams.listening.put(81, streams.listening.get(PORT));
        try (PreviewProxy proxy = start(0, null, new ProxyLimits(99, 99, 99, 3, 2, BRIEF, LONG, LONG))) {
            URI url = through(proxy, expose(PUBLIC));
            URI other = through(proxy, expose(sandbox, 81, PUBLIC));
            tunnel(url, "/");
            tunnel(url, "/");
            assertThat(get(url, "/").expectRefusal(503, "busy")).contains("2 requests", "a preview");
            tunnel(other, "/");
            assertThat(get(other, "/").expectRefusal(503, "busy")).contains("3 requests", "a sandbox");
        }
    }

    @Test
    void aRequestWaitsForAPlaceAndConnectionsAreBounded() throws IOException {
        try (PreviewProxy proxy = start(0, null, new ProxyLimits(2, 1, 99, 99, 99, LONG, LONG, LONG))) {
            URI url = through(proxy, expose(PUBLIC));
            Peer waiting = get(url, "/");
            pass(waiting);
            Ends holder = tunnel(url, "/");
            request(waiting, url, "GET /");
            assertThat(connect(url).expectRefusal(503, "busy")).contains("2 connections");
            assertThat(streams.openings).hasValue(2);

            holder.server().close();

            pass(waiting);
        }
    }

    @Test
    void aSilentServerIsA504() throws IOException {
        try (PreviewProxy proxy = start(0, null, new ProxyLimits(9, 9, 9, 9, 9, LONG, LONG, BRIEF))) {
            URI url = through(proxy, expose(PUBLIC));
            get(url, "/").expectRefusal(504, "timeout");
        }
    }

    @Test
    void aHeadThatNeverEndsLosesItsConnection() throws IOException {
        try (PreviewProxy proxy = start(0, null, new ProxyLimits(9, 9, 9, 9, 9, LONG, BRIEF, LONG))) {
            assertThat(connect(through(proxy, expose(PUBLIC))).send("GET / HT").rest())
                    .isEmpty();
        }
    }

    @Test
    void behindAWildcardNameTheCookieIsSecureAndHostOnly() throws IOException {
        try (PreviewProxy proxy = start(0, UrlPattern.parse("https://*.Previews.test/"), ProxyLimits.STANDARD)) {
            URI local = through(proxy, expose("{}"));
            URI url = URI.create(proxy.urlOf(stack.bean(Previews.class)
                    .list(stack.catalog().sandboxes().find(sandbox).orElseThrow())
                    .getFirst()));
            assertThat(url.toString()).matches("https://pv[a-z2-7]{20}\\.previews\\.test/\\?ramet_token=.*");

            Passed passed = pass(
                    request(connect(local), url, "GET " + targetWithToken(url)), "Location: https://localhost:5173/in");

            assertThat(passed.request().get("x-forwarded-proto")).isEqualTo("https");
            assertThat(passed.response().get("location")).isEqualTo(origin(url) + "/in");
            assertThat(passed.response().get("set-cookie"))
                    .startsWith("__Host-ramet_preview=")
                    .endsWith("; Path=/; HttpOnly; Secure; SameSite=Lax");
            get(local, targetWithToken(url)).expectRefusal(404, "not_found");
        }
    }

    @Test
    void badSettingsSayWhatToChange() {
        for (String url : List.of("https://example.test", "*.example.test", "https://*.example.test/path")) {
            assertThatThrownBy(() -> UrlPattern.parse(url)).hasMessageContaining("https://*.example.com");
        }
        assertThatThrownBy(() -> start(stack.bean(PreviewProxy.class).port(), null, ProxyLimits.STANDARD))
                .hasMessageContaining("RAMET_PREVIEW_PORT");
    }

    private PreviewProxy start(int port, UrlPattern urls, ProxyLimits limits) throws IOException {
        return new PreviewProxy(
                new PreviewProxy.Options(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), urls, limits),
                stack.bean(Previews.class)::find,
                stack.bean(Access.class),
                stack.catalog().sandboxes(),
                stack.bean(Guests.class));
    }

    private static URI through(PreviewProxy proxy, URI url) {
        return URI.create("http://" + url.getHost() + ":" + proxy.port() + "/");
    }
}
