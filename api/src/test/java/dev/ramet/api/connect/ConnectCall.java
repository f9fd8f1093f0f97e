package dev.ramet.api.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.proto.v1.ErrorDetail;
import dev.ramet.proto.v1.FileProto;
import dev.ramet.proto.v1.ProcessProto;
import dev.ramet.proto.v1.SandboxProto;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** A call over the Connect protocol, made and read by hand so that it can also be made wrongly. */
public record ConnectCall(Reply reply) {
    public static final List<MethodDescriptor> METHODS = Stream.of(
                    SandboxProto.getDescriptor(), ProcessProto.getDescriptor(), FileProto.getDescriptor())
            .flatMap(file -> file.getServices().stream())
            .flatMap(service -> service.getMethods().stream())
            .toList();

    public static MethodDescriptor method(String name) {
        return METHODS.stream()
                .filter(method -> method.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public static String pathOf(String name) {
        return "/" + method(name).getService().getFullName() + "/" + name;
    }

    /** The JSON may have single quotes for double ones. */
    public static ConnectCall json(Client client, String name, String json, String... headers) {
        byte[] message = json.replace('\'', '"').getBytes(UTF_8);
        return method(name).isServerStreaming()
                ? raw(client, name, "application/connect+json", envelope(0, message), headers)
                : raw(client, name, "application/json", message, headers);
    }

    public static ConnectCall raw(Client client, String name, String contentType, byte[] body, String... headers) {
        String[] all = Stream.concat(Stream.of("Content-Type", contentType), Stream.of(headers))
                .toArray(String[]::new);
        return new ConnectCall(client.send("POST", pathOf(name), body, all));
    }

    public static byte[] envelope(int flags, byte[] content) {
        return ByteBuffer.allocate(5 + content.length)
                .put((byte) flags)
                .putInt(content.length)
                .put(content)
                .array();
    }

    /** A stream's messages, and last its end. */
    public List<ByteString> envelopes() {
        assertThat(reply.status()).isEqualTo(200);
        List<ByteString> contents = new ArrayList<>();
        ByteBuffer rest = reply.body().asReadOnlyByteBuffer();
        while (rest.hasRemaining()) {
            byte flags = rest.get();
            contents.add(ByteString.copyFrom(rest, rest.getInt()));
            assertThat(flags).isEqualTo((byte) (rest.hasRemaining() ? 0 : 2));
        }
        return contents;
    }

    /** The response, or the end of a stream. */
    public JsonNode expectSuccess() {
        JsonNode last = isStream() ? parse(envelopes().getLast()) : reply.expect(200);
        assertThat(last.get("error")).isNull();
        return last;
    }

    public JsonNode error() {
        if (isStream()) {
            return parse(envelopes().getLast()).path("error");
        }
        assertThat(reply.headers()).containsEntry("content-type", "application/json");
        return reply.json();
    }

    /** {@code status} is that of a unary call. */
    public ErrorDetail expectError(int status, String code, String rametCode, String cause) {
        JsonNode error = error();
        assertThat(error.path("code").asText()).as(reply.body()::toStringUtf8).isEqualTo(code);
        assertThat(reply.status()).isEqualTo(isStream() ? 200 : status);
        assertThat(error.path("message").asText()).contains(cause).doesNotContain("java.", "com.google");
        assertThat(error.at("/details/0/type").asText()).isEqualTo("ramet.v1.ErrorDetail");
        try {
            ErrorDetail detail = ErrorDetail.parseFrom(
                    Base64.getDecoder().decode(error.at("/details/0/value").asText()));
            assertThat(detail.getCode()).isEqualTo(rametCode);
            assertThat(detail.getRequestId()).isEqualTo(reply.headers().get("x-request-id"));
            return detail;
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(e);
        }
    }

    public void expectInvalid(String cause) {
        expectError(400, "invalid_argument", "invalid_request", cause);
    }

    static JsonNode parse(ByteString json) {
        return StrictJson.readObject(json.toByteArray(), JsonNode.class);
    }

    private boolean isStream() {
        return reply.headers().get("content-type").startsWith("application/connect+");
    }
}
