package dev.ramet.api.preview;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.api.Stack;
import java.io.IOException;
import java.net.URI;
import org.junit.jupiter.api.Test;

class PrivacyTest extends WithPreview {
    private static final String NAVIGATE = "Sec-Fetch-Mode: navigate";
    private static final String KEY = bearer(Stack.API_KEY);

    @Test
    void aBrowserTradesTheTokenForACookieThatTheGuestNeverSees() throws IOException {
        URI url = expose("{}");

        Peer.Head redirect = get(url, "//other.test/a?x=1&" + url.getQuery() + "&y", NAVIGATE)
                .head();

        assertThat(redirect.status()).isEqualTo(307);
        assertThat(redirect.get("location")).isEqualTo(origin(url) + "//other.test/a?x=1&y");
        assertThat(redirect.get("set-cookie"))
                .isEqualTo("ramet_preview=" + token(url) + "; Path=/; HttpOnly; SameSite=Lax");
        assertThat(streams.openings).hasValue(0);
        Peer.Head request = pass(get(
                        url,
                        "/",
                        "Cookie: a=1; ramet_preview=planted; ramet_preview=" + token(url) + "; b=2",
                        "Referer: " + url,
                        bearer("the-apps-own")))
                .request();
        assertThat(request.get("cookie")).isEqualTo("a=1; b=2");
        assertThat(request.get("authorization")).isEqualTo("Bearer the-apps-own");
        assertThat(request.toString()).doesNotContain(token(url));
    }

    @Test
    void aProgramIsServedAtOnceAndEachOfItsRequestsIsCheckedByItself() throws IOException {
        URI url = expose("{}");
        URI other = expose(sandbox, 81, "{}");
        Peer client = get(url, targetWithToken(url));
        assertThat(pass(client).request().line()).isEqualTo("GET / HTTP/1.1");
        request(client, url, "GET /").expectRefusal(401, "unauthorized");

        client = get(url, targetWithToken(url));
        pass(client);
        request(client, other, "GET " + targetWithToken(url), cookie(url)).expectRefusal(401, "unauthorized");
        assertThat(streams.openings).hasValue(2);
    }

    @Test
    void theCookieDoesNotServeOtherPages() throws IOException {
        URI url = expose("{}");
        String sibling = "Sec-Fetch-Site: same-site";
        String frame = "Sec-Fetch-Dest: iframe";

        get(url, "/", cookie(url), sibling, "Sec-Fetch-Mode: no-cors").expectRefusal(403, "unauthorized");
        get(url, "/", cookie(url), sibling, NAVIGATE, frame).expectRefusal(403, "unauthorized");
        request(connect(url), url, "POST /", cookie(url), sibling, NAVIGATE).expectRefusal(403, "unauthorized");
        get(url, "/", cookie(url), "Origin: http://other.localhost", UPGRADE[0], UPGRADE[1])
                .expectRefusal(403, "unauthorized");
        get(url, "/worker.js", cookie(url), "Service-Worker: script").expectRefusal(403, "unauthorized");
        assertThat(streams.openings).hasValue(0);

        pass(get(url, "/", cookie(url), sibling, NAVIGATE, "Sec-Fetch-Dest: document"));
        pass(request(connect(url), url, "POST /", cookie(url), "Sec-Fetch-Site: same-origin", "Origin: null"));
        String framed =
                get(url, targetWithToken(url), sibling, NAVIGATE, frame).head().get("set-cookie");
        assertThat(framed).endsWith("; HttpOnly; Secure; SameSite=None; Partitioned");
        pass(get(url, "/", "Cookie: " + framed.substring(0, framed.indexOf(';')), sibling, NAVIGATE, frame));
    }

    @Test
    void aBearerMustBeOfTheTenantAndATokenNeedsTheScopeAndTheSandbox() throws IOException {
        URI url = expose("{}");
        String strangersKey = "ramet_" + "9e".repeat(24);
        stack.catalog().tenants().registerApiKey("preview-stranger", "test", strangersKey);

        get(url, "/", bearer(strangersKey)).expectRefusal(404, "not_found");
        get(url, "/", bearer("ramet_" + "00".repeat(24))).expectRefusal(401, "unauthorized");
        get(url, "/", bearer(issue(sandbox, "exec"))).expectRefusal(403, "unauthorized");
        get(url, "/", bearer(issue(api.create("{}"), "preview"))).expectRefusal(403, "unauthorized");
        assertThat(streams.openings).hasValue(0);

        assertThat(pass(get(url, "/", KEY)).request().all("authorization")).isEmpty();
        String token = issue(sandbox, "preview");
        assertThat(pass(get(url, "/", bearer(token))).request().all("authorization"))
                .isEmpty();
        stack.as(token).get("/v1/sandboxes/" + sandbox + "/previews").expect(403);
        stack.as(token)
                .send("PUT", route(sandbox, PORT), PUBLIC.getBytes(UTF_8))
                .expect(403);
        stack.as(strangersKey).delete(route(sandbox, PORT)).expect(404);
    }

    @Test
    void aPublicPreviewNeedsNoCredentialAndItsGuestStillGetsNone() throws IOException {
        URI once = expose("{}");
        URI url = expose(PUBLIC);
        assertThat(url).hasToString(origin(once) + "/");

        pass(get(url, "/"));
        assertThat(pass(get(url, targetWithToken(once), KEY, cookie(once)))
                        .request()
                        .toString())
                .doesNotContain(Stack.API_KEY, token(once));
    }

    @Test
    void theCatalogHoldsNeitherTokenNorLabel() {
        URI url = expose("{}");

        String row = stack.catalog()
                .database()
                .sql("SELECT * FROM previews WHERE sandbox_id = ?", sandbox)
                .query()
                .singleRow()
                .toString();

        assertThat(row).doesNotContain(token(url).substring(5), url.getHost().replace(".localhost", ""));
    }

    private String issue(String sandbox, String scope) {
        return api.act(sandbox, "tokens", "{\"scopes\": [\"" + scope + "\"]}")
                .expect(201)
                .path("token")
                .asText();
    }

    private static String token(URI url) {
        return url.getQuery().replace("ramet_token=", "");
    }

    private static String cookie(URI url) {
        return "Cookie: ramet_preview=" + token(url);
    }

    private static String bearer(String credential) {
        return "Authorization: Bearer " + credential;
    }
}
