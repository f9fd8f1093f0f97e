package dev.ramet.api.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.json.StrictJson;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The framing of a stream: a byte of flags, a big-endian length, and the content. */
final class Envelopes {
    static final int HEADER_BYTES = 5;
    static final byte COMPRESSED = 1;
    private static final byte END_OF_STREAM = 2;

    private Envelopes() {}

    static byte[] message(byte[] content) {
        return wrap((byte) 0, content);
    }

    /** In JSON, whatever the codec. */
    static byte[] end(@Nullable ConnectError error) {
        Map<String, Object> end = error == null ? Map.of() : Map.of("error", error.toJson());
        return wrap(END_OF_STREAM, StrictJson.write(end).getBytes(UTF_8));
    }

    private static byte[] wrap(byte flags, byte[] content) {
        return ByteBuffer.allocate(HEADER_BYTES + content.length)
                .put(flags)
                .putInt(content.length)
                .put(content)
                .array();
    }
}
