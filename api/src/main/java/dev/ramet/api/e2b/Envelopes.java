package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.json.StrictJson;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The framing of Connect's streams. E2B's clients use only JSON, and no compression. */
final class Envelopes {
    static final String MEDIA_TYPE = "application/connect+json";
    private static final int HEADER_BYTES = 5;

    private Envelopes() {}

    static byte[] of(Object message) {
        return frame(0, message);
    }

    static byte[] end(@Nullable Failure failure) {
        return frame(2, failure == null ? Map.of() : Map.of("error", failure.rpcError()));
    }

    /** Null at the end of the body. */
    static <T> @Nullable T next(InputStream body, Class<T> type) throws IOException {
        byte[] header = body.readNBytes(HEADER_BYTES);
        if (header.length == 0) {
            return null;
        }
        if (header.length < HEADER_BYTES || header[0] != 0) {
            throw ProblemException.invalid("body", "must be whole Connect envelopes, not compressed");
        }
        int length =
                Limits.between("an envelope's length", ByteBuffer.wrap(header).getInt(1), 0, Call.MAX_BODY_BYTES);
        byte[] json = body.readNBytes(length);
        if (json.length < length) {
            throw ProblemException.invalid("body", "ends inside an envelope");
        }
        return StrictJson.readObject(json, type);
    }

    private static byte[] frame(int flags, Object message) {
        byte[] json = StrictJson.write(message).getBytes(UTF_8);
        return ByteBuffer.allocate(HEADER_BYTES + json.length)
                .put((byte) flags)
                .putInt(json.length)
                .put(json)
                .array();
    }
}
