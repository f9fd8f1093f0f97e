package dev.ramet.api.preview;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.ramet.api.FakeGuest;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.StreamData;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.Test;

class HostileServerTest extends WithPreview {
    @Test
    void itsHeadersReachNoOtherPreviewAndCannotSpeakForTheProxy() throws IOException {
        Passed passed = pass(
                get(expose(PUBLIC), "/"),
                "Set-Cookie: ramet_preview=mine",
                "Set-Cookie: __Host-ramet_preview_frame =mine; Secure",
                "Set-Cookie: =ramet_preview=mine",
                "Set-Cookie: a=domain=1; Domain=localhost; Path=/;\tdOmAiN = .localhost",
                "Set-Cookie: b=2; HttpOnly",
                "Clear-Site-Data: \"cookies\"",
                "Alt-Svc: h2=\"other.test:443\"",
                "X-Accel-Redirect: /internal",
                "X-Accel-Buffering: no",
                "X-Ramet-Error: sandbox_paused");

        assertThat(passed.response().headers())
                .containsExactlyInAnyOrder(
                        "Set-Cookie: a=domain=1; Path=/", "Set-Cookie: b=2; HttpOnly", "X-Accel-Buffering: no");
    }

    @Test
    void whatIsNoValidAnswerIsA502() throws IOException {
        URI url = expose(PUBLIC);
        for (String answer : List.of(
                "",
                "SSH-2.0-OpenSSH\r\n",
                "HTTP/1.1 200 OK\r\nX-Cut: sho",
                "HTTP/1.1 200 OK\r\n" + "a: b\r\n".repeat(201) + "\r\n",
                "HTTP/1.1 999 Odd\r\n\r\n",
                "HTTP/1.1 200 OK\r\nX-Long: " + "x".repeat(40_000) + "\r\n\r\n",
                "HTTP/1.1 200 OK\r\nX-Split: a\rSet-Cookie: ramet_preview=mine\r\n\r\n",
                "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
                "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n",
                "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n",
                "HTTP/1.1 100 Continue\r\n\r\n".repeat(20) + "HTTP/1.1 204 No Content\r\n\r\n")) {
            Ends ends = begin(url, "GET /");
            ends.server().send(answer).close();
            assertThat(ends.client().expectRefusal(502, "bad_answer")).contains("port 5173");
        }
    }

    @Test
    void whatFollowsAnAnswerIsNotTakenForTheNext() throws IOException {
        URI url = expose(PUBLIC);
        Ends ends = begin(url, "GET /");
        ends.server()
                .send("HTTP/1.1 200 OK\r\nConnection: content-length\r\nContent-Length: 2\r\n\r\nok"
                        + "HTTP/1.1 200 OK\r\nSet-Cookie: ramet_preview=mine\r\n\r\n");
        assertThat(ends.client().head().headers()).containsExactly("Content-Length: 2");
        assertThat(ends.client().read(2)).isEqualTo("ok");

        assertThat(pass(request(ends.client(), url, "GET /next")).response().headers())
                .isEmpty();
    }

    @Test
    void aCutBodyNeverLooksWhole() throws IOException {
        URI url = expose(PUBLIC);
        for (String framing : List.of("Content-Length: 99", "Transfer-Encoding: chunked")) {
            Ends ends = begin(url, "GET /");
            ends.server().sendHead("HTTP/1.1 200 OK", framing).send("2\r\nok\r\n");
            assertThat(ends.client().head().status()).isEqualTo(200);
            ends.server().close();
            ends.client().expectReset();
        }
    }

    @Test
    void anAgentsTroublesGetPagesThatQuoteNothingOfIt() throws IOException {
        URI url = expose(sandbox, 81, PUBLIC);
        assertThat(get(url, "/", "Accept: text/html").expectRefusal(502, "not_listening"))
                .contains("<title>Nothing listens on port 81</title>")
                .doesNotContain("script", sandbox);
        assertThat(get(expose("{}"), "/", "Accept: text/html").expectRefusal(401, "unauthorized"))
                .contains("Bearer &lt;API key&gt;");

        stack.host.guest(sandbox).override = _ -> FakeGuest.failure(Failure.Code.UNSUPPORTED, "unknown request");
        assertThat(get(url, "/").expectRefusal(501, "agent_too_old")).startsWith("This sandbox is too old");

        stack.host.guest(sandbox).override = request -> request.hasReadStream()
                ? LoopbackStreams.data(StreamData.newBuilder().setData(ByteString.copyFrom(new byte[256 * 1024 + 1])))
                : LoopbackStreams.done();
        get(url, "/").expectRefusal(409, "sandbox_failed");
    }
}
