package dev.ramet.api.connect;

import static dev.ramet.api.connect.ConnectCall.envelope;
import static dev.ramet.api.connect.ConnectCall.json;
import static dev.ramet.api.connect.ConnectCall.raw;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.JsonFormat;
import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.v1.GetSandboxRequest;
import dev.ramet.proto.v1.GetSandboxResponse;
import dev.ramet.proto.v1.ReadFileRequest;
import dev.ramet.proto.v1.ReadFileResponse;
import dev.ramet.proto.v1.WriteFileRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Content types, framing, compression, limits and malformed messages. */
@ExtendWith(SharedStack.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ProtocolTest {
    private static final String JSON = "application/json";
    private static final String BINARY = "application/proto";
    private static final String STREAM = "application/connect+proto";
    private static final int LIMIT = 8 * 1024 * 1024;

    private final Stack stack;
    private final Client client;
    private final String id;
    private final byte[] read;

    ProtocolTest(Stack stack) {
        this.stack = stack;
        stack.host.before = _ -> {};
        stack.host.after = _ -> {};
        client = stack.client;
        id = client.create("{}");
        client.write(id, "file", "text");
        read = ReadFileRequest.newBuilder()
                .setSandboxId(id)
                .setPath("file")
                .build()
                .toByteArray();
    }

    @Test
    void bothCodecsGiveTheSameMessage() throws IOException {
        byte[] request = GetSandboxRequest.newBuilder().setSandboxId(id).build().toByteArray();
        Reply binary = raw(client, "GetSandbox", BINARY, request).reply();
        GetSandboxResponse.Builder fromJson = GetSandboxResponse.newBuilder();
        JsonFormat.parser()
                .merge(
                        json(client, "GetSandbox", "{'sandbox_id': '%s'}".formatted(id))
                                .expectSuccess()
                                .toString(),
                        fromJson);

        assertThat(binary.headers()).containsEntry("content-type", BINARY);
        assertThat(GetSandboxResponse.parseFrom(binary.body())).isEqualTo(fromJson.build());
        assertThat(fromJson.getSandbox().getSandboxId()).isEqualTo(id);
    }

    @ParameterizedTest
    @CsvSource({
        "ListSandboxes, application/json; charset=UTF-8",
        "ListSandboxes, application/proto",
    })
    void anEmptyBodyIsAnEmptyMessageEvenIfCalledCompressed(String method, String contentType) {
        assertThat(raw(client, method, contentType, new byte[0], "Content-Encoding", "gzip")
                        .reply()
                        .status())
                .isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({
        "GetSandbox, application/x-www-form-urlencoded, application/proto",
        "GetSandbox, application/grpc, application/proto",
        "GetSandbox, application/json; charset=utf-16, application/proto",
        "GetSandbox, application/connect+json, application/proto",
        "ReadFile, application/json, application/connect+proto",
        "ReadFile, application/connect+thrift, application/connect+proto"
    })
    void aWrongContentTypeIs415(String method, String contentType, String accepted) {
        ConnectCall call = raw(client, method, contentType, read);

        call.expectError(415, "invalid_argument", "invalid_request", accepted);
        assertThat(call.reply().headers().get("accept-post")).contains(accepted);
    }

    @Test
    void anUnknownMethodIsUnimplementedAndOnlyPostIsServed() {
        for (String contentType : List.of(JSON, STREAM)) {
            new ConnectCall(client.send("POST", "/ramet.v1.FileService/Shred", read, "Content-Type", contentType))
                    .expectError(501, "unimplemented", "invalid_request", "FileService/Shred");
        }
        assertThat(client.get(ConnectCall.pathOf("ListSandboxes")).status()).isEqualTo(405);
    }

    @ParameterizedTest
    @CsvSource({
        "Connect-Protocol-Version, 2",
        "Connect-Timeout-Ms, -1",
        "Connect-Timeout-Ms, 1.5",
        "Connect-Timeout-Ms, 12345678901"
    })
    void aMalformedHeaderIsRefusedByName(String header, String value) {
        json(client, "ListSandboxes", "{}", header, value).expectInvalid(header + ": must be");
        raw(client, "ReadFile", STREAM, envelope(0, read), header, value).expectInvalid(header + ": must be");
    }

    @Test
    void theLongestTimeoutIsTaken() {
        json(
                        client,
                        "StatFile",
                        "{'sandboxId': '%s', 'path': 'file'}".formatted(id),
                        "Connect-Timeout-Ms",
                        "9999999999")
                .expectSuccess();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CreateSandbox | {'tempalte': 'base'}                              | tempalte: unknown field; the known ones are diskMib,
            CreateSandbox | {'options': {'egres': {}}}                        | options.egres: unknown field
            CreateSandbox | {'options': {'secrets': {'values': {'A': {'host': 1}}}}} | options.secrets.values.A.host: unknown field
            CreateSandbox | {'vcpus': 1, 'vcpus': 2}                          | Duplicate field
            CreateSandbox | {'memory_mib': 128, 'memoryMib': 256}             | memory_mib: is also given as memoryMib
            CreateSandbox | {'template': 5}                                   | template: must be a string
            CreateSandbox | {'vcpus': 1.5}                                    | vcpus: Not an int32
            CreateSandbox | {'vcpus': 0}                                      | vcpus: must be from 1
            CreateSandbox | {'options': {'idleTimeout': 5}}                   | options.idleTimeout: must be a duration
            CreateSandbox | {'options': {'idleTimeout': '-5s'}}               | idle_timeout: must be from 0
            CreateSandbox | {'options': {'env': {'A': null}}}                 | options.env.A: must be a string
            CreateSandbox | {'options': {'egress': {'open': true, 'allow': ['a.test']}}} | egress
            CreateSandbox | []                                                | body: must be a JSON object
            CreateSandbox | {} {}                                             | trailing content
            CreateSandbox | {'template':                                      | malformed JSON
            ListSandboxes | {'state': 'running'}                              | state: Invalid enum value
            ListSandboxes | {'state': 99}                                     | state: has the unknown value 99
            ListSandboxes | {'labels': {'a=b': 'c'}}                          | labels
            ListSandboxes | {'limit': 0}                                      | limit: must be from 1
            GetSandbox    | {}                                                | sandbox_id: must not be missing
            Exec          | {'sandboxId': 'ID'}                               | command: must have either argv or script
            Exec          | {'sandboxId': 'ID', 'command': {'argv': ['a'], 'script': 'a'}} | command: must have either
            Exec          | {'sandboxId': 'ID', 'command': {'argv': 'true'}}  | command.argv: must be a list
            WriteFile     | {'sandboxId': 'ID', 'path': 'a', 'data': '%%%%'}  | data:
            ReadFile      | {'sandboxId': 'ID', 'file': 'a'}                  | file: unknown field
            """)
    void badJsonIsRefusedWithItsCause(String method, String body, String cause) {
        json(client, method, body.replace("ID", id)).expectInvalid(cause);
    }

    @ParameterizedTest
    @CsvSource({
        "7801, unknown field 15 in ramet.v1.CreateSandboxRequest",
        "2a027801, unknown field 15 in ramet.v1.SandboxOptions",
        "0801, template: has the wrong wire type",
        "0a05, not a well-formed",
        "2a7f, not a well-formed",
        "2affffffff0f, not a well-formed",
        "0a01ff, UTF-8"
    })
    void badBinaryIsRefusedWithItsCause(String hex, String cause) {
        raw(client, "CreateSandbox", BINARY, HexFormat.of().parseHex(hex)).expectInvalid(cause);
    }

    @Test
    void aCrowdOfFieldsIsRefused() {
        raw(client, "CreateSandbox", BINARY, HexFormat.of().parseHex("2a00".repeat(100_001)))
                .expectInvalid("at most 100000 fields");
    }

    @Test
    void aStreamTakesExactlyOneWholeEnvelope() {
        byte[] whole = envelope(0, read);
        byte[] twice =
                ByteBuffer.allocate(2 * whole.length).put(whole).put(whole).array();
        for (byte[] body : List.of(new byte[0], Arrays.copyOf(whole, 3), Arrays.copyOf(whole, 9), twice)) {
            raw(client, "ReadFile", STREAM, body).expectInvalid("exactly one whole envelope");
        }
        for (int flags : List.of(1, 2, 0x80)) {
            raw(client, "ReadFile", STREAM, envelope(flags, read)).expectInvalid("flags");
        }
    }

    @Test
    void aStreamsMessageMayBeCompressedOrNot() throws IOException {
        for (byte[] body : List.of(envelope(1, gzip(read)), envelope(0, read))) {
            List<ByteString> answer = raw(client, "ReadFile", STREAM, body, "Connect-Content-Encoding", "gzip")
                    .envelopes();

            assertThat(answer).hasSize(2).last().isEqualTo(ByteString.copyFromUtf8("{}"));
            assertThat(ReadFileResponse.parseFrom(answer.getFirst()).getData().toStringUtf8())
                    .isEqualTo("text");
        }
    }

    @Test
    void otherCompressionsAndBrokenGzipAreRefused() {
        raw(client, "StatFile", BINARY, read, "Content-Encoding", "br")
                .expectError(501, "unimplemented", "invalid_request", "gzip");
        raw(client, "ReadFile", STREAM, envelope(1, read), "Connect-Content-Encoding", "zstd")
                .expectError(501, "unimplemented", "invalid_request", "gzip");
        raw(client, "StatFile", BINARY, read, "Content-Encoding", "gzip").expectInvalid("not valid gzip");
    }

    @Test
    void aMessageMayHaveEightMebibytesBeforeAndAfterCompression() throws IOException {
        WriteFileRequest.Builder write =
                WriteFileRequest.newBuilder().setSandboxId(id).setPath("large");
        int overhead =
                write.setData(ByteString.copyFrom(new byte[LIMIT])).build().getSerializedSize() - LIMIT;
        byte[] largest = write.setData(ByteString.copyFrom(new byte[LIMIT - overhead]))
                .build()
                .toByteArray();
        byte[] over = write.setPath("larger").build().toByteArray();

        assertThat(raw(client, "WriteFile", BINARY, gzip(largest), "Content-Encoding", "gzip")
                        .reply()
                        .status())
                .isEqualTo(200);
        assertThat(List.of(
                        raw(client, "WriteFile", BINARY, over),
                        raw(client, "WriteFile", BINARY, gzip(over), "Content-Encoding", "gzip"),
                        raw(client, "ReadFile", STREAM, HexFormat.of().parseHex("00ffffffff")),
                        raw(client, "ReadFile", STREAM, envelope(1, gzip(over)), "Connect-Content-Encoding", "gzip")))
                .allSatisfy(call -> call.expectError(429, "resource_exhausted", "invalid_request", "at most 8388608"));
        assertThat(stack.host.guest(id).files).containsKey("large").doesNotContainKey("larger");
    }

    @Test
    void theOpenApiDocumentKeepsToRest() {
        assertThat(client.get("/v1/openapi.json").expect(200).path("paths").fieldNames())
                .toIterable()
                .allMatch(path -> path.startsWith("/v1/"));
    }

    private static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        try (GZIPOutputStream sink = new GZIPOutputStream(compressed)) {
            sink.write(plain);
        }
        return compressed.toByteArray();
    }
}
