package dev.ramet.api.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Message;

/** The two forms of a message. Both refuse an unknown field: an option that is not known must not go unheeded. */
enum Codec {
    JSON,
    BINARY;

    @SuppressWarnings("unchecked") // A message's builder builds its own type.
    <M extends Message> M decode(byte[] bytes, M prototype) {
        Message.Builder message = prototype.newBuilderForType();
        switch (this) {
            case JSON -> JsonMessages.merge(bytes, message);
            case BINARY -> BinaryMessages.merge(bytes, message);
        }
        return (M) message.build();
    }

    byte[] encode(Message message) {
        return switch (this) {
            case JSON -> JsonMessages.print(message).getBytes(UTF_8);
            case BINARY -> message.toByteArray();
        };
    }
}
