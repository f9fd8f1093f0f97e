package dev.ramet.api.connect;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.HttpHeaders;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;

/** Takes the one message of a request out of its envelope and its compression. */
final class RequestBodies {
    private static final int MAX_MESSAGE_BYTES = 8 * 1024 * 1024;

    private RequestBodies() {}

    static byte[] read(ContainerRequestContext request, boolean streaming) throws IOException {
        String header = streaming ? "Connect-Content-Encoding" : HttpHeaders.CONTENT_ENCODING;
        String encoding = requireNonNullElse(request.getHeaderString(header), "identity");
        boolean gzip = encoding.equalsIgnoreCase("gzip");
        if (!gzip && !encoding.equalsIgnoreCase("identity")) {
            throw new UnimplementedException(
                    "%s: must be gzip or identity, not %s".formatted(header, ProblemException.quote(encoding)));
        }
        InputStream body = request.getEntityStream();
        if (streaming) {
            return unwrap(body, gzip);
        }
        return gzip ? gunzip(bounded(body)) : bounded(body);
    }

    private static byte[] unwrap(InputStream body, boolean gzip) throws IOException {
        ByteBuffer header = ByteBuffer.wrap(body.readNBytes(Envelopes.HEADER_BYTES));
        if (header.remaining() < Envelopes.HEADER_BYTES) {
            throw notOneEnvelope();
        }
        byte flags = header.get();
        if (flags != 0 && !(gzip && flags == Envelopes.COMPRESSED)) {
            throw ProblemException.invalid(
                    "body", "an envelope's flags must be 0, or 1 with Connect-Content-Encoding: gzip");
        }
        int length = header.getInt();
        if (length < 0 || length > MAX_MESSAGE_BYTES) {
            throw tooLarge();
        }
        byte[] content = body.readNBytes(length);
        if (content.length < length || body.read() >= 0) {
            throw notOneEnvelope();
        }
        return flags == Envelopes.COMPRESSED ? gunzip(content) : content;
    }

    private static byte[] gunzip(byte[] compressed) {
        if (compressed.length == 0) {
            return compressed;
        }
        try (InputStream plain = new GZIPInputStream(new ByteArrayInputStream(compressed))) {
            return bounded(plain);
        } catch (IOException _) {
            throw ProblemException.invalid("body", "is not valid gzip");
        }
    }

    private static byte[] bounded(InputStream source) throws IOException {
        byte[] bytes = source.readNBytes(MAX_MESSAGE_BYTES + 1);
        if (bytes.length > MAX_MESSAGE_BYTES) {
            throw tooLarge();
        }
        return bytes;
    }

    private static ProblemException notOneEnvelope() {
        return ProblemException.invalid("body", "must be exactly one whole envelope");
    }

    private static WebApplicationException tooLarge() {
        return new WebApplicationException(
                "body: must be at most %d bytes, compressed or not".formatted(MAX_MESSAGE_BYTES), 413);
    }
}
