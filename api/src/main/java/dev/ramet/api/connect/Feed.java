package dev.ramet.api.connect;

import com.google.protobuf.Message;
import java.util.function.Consumer;

/** The messages of a stream whose call has been allowed. */
interface Feed<R extends Message> {
    /** The longest silence. Only a write shows that the client has left. */
    double BEAT_SECONDS = 10;

    /** The sink throws {@link java.io.UncheckedIOException} once the client has left. */
    void sendTo(Consumer<R> sink);
}
