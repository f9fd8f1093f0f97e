package dev.ramet.api.e2b;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a call is answered with, once it has been allowed. */
sealed interface Reply {
    Reply NO_CONTENT = new Whole(204, null, null);
    Reply EMPTY_MESSAGE = ok(Map.of());

    /** The longest silence in a stream. Only a write shows that the client has left. */
    double BEAT_SECONDS = 5;

    /** JSON, and the place of the next page if there is one. */
    record Whole(
            int status, @Nullable Object body, @Nullable String nextToken) implements Reply {}

    /** A Connect stream, which ends with its failure if it has one. */
    record Messages(Source<Object> source) implements Reply {}

    /** Bytes, whose connection is dropped after a failure. */
    record Bytes(String mediaType, Source<ByteString> source) implements Reply {}

    interface Source<T> {
        void sendTo(Sink<T> sink) throws IOException;
    }

    interface Sink<T> {
        /** Throws once the client has left. */
        void send(T piece) throws IOException;
    }

    static Reply ok(Object body) {
        return new Whole(200, body, null);
    }

    static Reply created(Object body) {
        return new Whole(201, body, null);
    }
}
