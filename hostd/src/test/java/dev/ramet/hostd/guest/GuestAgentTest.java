package dev.ramet.hostd.guest;

import static dev.ramet.hostd.guest.GuestAgent.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.proto.guest.AssumeIdentity;
import dev.ramet.proto.guest.Done;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.FileData;
import dev.ramet.proto.guest.OpenStream;
import dev.ramet.proto.guest.ReadFile;
import dev.ramet.proto.guest.ReadStream;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StreamData;
import dev.ramet.proto.guest.Welcome;
import dev.ramet.proto.guest.WriteFile;
import dev.ramet.proto.guest.WriteStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GuestAgentTest {
    private ServerSocketChannel listener;
    private GuestLink link;
    private GuestAgent agent;

    /** The guest's end of one session, played by the test. */
    private final class Guest implements Closeable {
        private final SocketChannel channel = listener.accept();
        private final DataInputStream input = new DataInputStream(Channels.newInputStream(channel));
        private final OutputStream output = Channels.newOutputStream(channel);

        Guest(int protocolVersion) throws IOException {
            assertThat(input.readNBytes(Framing.RESET_BYTES)).containsOnly(0);
            Request hello = receive();
            hello.getHello().getNonce().writeTo(output);
            answer(hello, Response.newBuilder().setWelcome(Welcome.newBuilder().setProtocolVersion(protocolVersion)));
        }

        Request receive() throws IOException {
            return Request.parseFrom(Framing.readMessage(input));
        }

        void answer(Request request, Response.Builder response) throws IOException {
            output.write(Framing.encode(
                    response.setRequestId(request.getRequestId()).build().toByteArray()));
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    @BeforeEach
    void listen(@TempDir Path directory) throws IOException {
        Path socket = directory.resolve("link");
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        link = new GuestLink("test", () -> Sockets.connect(socket));
        agent = new GuestAgent(link);
        link.start();
    }

    @AfterEach
    void close() throws IOException {
        link.close(new HostException(HostException.Kind.NOT_FOUND, "the test is over"));
        listener.close();
    }

    @Test
    void afterABreakOnlyTheUnansweredCallIsSentAgain() throws IOException {
        CompletableFuture<Response> first = read("first");
        CompletableFuture<Response> second = read("second");
        try (Guest guest = new Guest(1)) {
            guest.receive();
            guest.answer(guest.receive(), file(2));
            assertThat(await(second).getFileData().getFileId()).isEqualTo(2);
        }
        var _ = read("third");
        try (Guest guest = new Guest(1)) {
            Request repeated = guest.receive();
            assertThat(repeated.getReadFile().getPath()).isEqualTo("first");
            assertThat(guest.receive().getReadFile().getPath()).isEqualTo("third");
            guest.answer(repeated, file(1));
            assertThat(await(first).getFileData().getFileId()).isEqualTo(1);
        }
    }

    @Test
    void aRepeatedHandshakeCarriesANewTime() throws IOException {
        var _ = CompletableFuture.runAsync(() -> agent.assume(new Identity("sb1", Map.of())));
        AssumeIdentity lost;
        try (Guest guest = new Guest(1)) {
            lost = guest.receive().getAssumeIdentity();
        }
        try (Guest guest = new Guest(1)) {
            assertThat(guest.receive().getAssumeIdentity().getUnixNanos()).isGreaterThan(lost.getUnixNanos());
        }
    }

    @Test
    void anAnswerOfTheWrongKindIsRefused() throws IOException {
        CompletableFuture<Response> call = read("file");
        try (Guest guest = new Guest(1)) {
            guest.answer(guest.receive(), Response.newBuilder().setDone(Done.getDefaultInstance()));
            assertThatThrownBy(() -> await(call)).hasMessage("the guest sent DONE for FILE_DATA");
        }
    }

    @Test
    void anAgentOfAnUnknownVersionGetsNoRequest() throws IOException {
        var _ = read("file");
        try (Guest guest = new Guest(3)) {
            assertThat(guest.input.read()).isEqualTo(-1);
        }
    }

    @Test
    void onlyAnAgentOfTheSecondVersionHasANetwork() throws IOException {
        for (int version : List.of(1, 2)) {
            CompletableFuture<Response> call = read("file");
            try (Guest guest = new Guest(version)) {
                guest.answer(guest.receive(), file(1));
                await(call);
                assertThat(agent.hasNetwork()).isEqualTo(version == 2);
            }
        }
    }

    @Test
    void callersCannotGiveAGuestAnIdentity() {
        Request request = Request.newBuilder()
                .setAssumeIdentity(AssumeIdentity.getDefaultInstance())
                .build();
        assertThatThrownBy(() -> agent.forward(request).join())
                .hasMessageContaining("only process, file and stream requests");
    }

    @Test
    void aSilentGuestHoldsABoundedNumberOfBytes() {
        Request mebibyte = Request.newBuilder()
                .setWriteFile(WriteFile.newBuilder().setData(ByteString.copyFrom(new byte[1 << 20])))
                .build();
        List<CompletableFuture<Response>> open =
                Stream.generate(() -> agent.forward(mebibyte)).limit(63).toList();
        assertThatThrownBy(() -> await(agent.forward(mebibyte))).hasMessageContaining("64 MiB of requests unanswered");

        open.getFirst().cancel(false);
        assertThat(agent.forward(mebibyte)).isNotDone();
    }

    @Test
    void openCallsAreBoundedAndAllEndWithTheLink() {
        List<CompletableFuture<Response>> open = Stream.generate(() -> read("file"))
                .limit(GuestLink.Lane.COMMANDS.places)
                .toList();
        assertThatThrownBy(() -> await(read("one more"))).hasMessageContaining("256 calls under way");

        open.getFirst().cancel(false);
        CompletableFuture<Response> admitted = read("in its place");
        link.close(new HostException(HostException.Kind.SANDBOX_FAILED, "the VM died"));

        for (CompletableFuture<Response> call : List.of(open.getLast(), admitted, read("later"))) {
            assertThatThrownBy(() -> await(call)).hasMessage("the VM died");
        }
    }

    @Test
    void waitingStreamsTakeNoPlaceFromCommands() {
        for (int count = 0; count < GuestLink.Lane.STREAMS.places; count++) {
            assertThat(readStream()).isNotDone();
        }
        assertThatThrownBy(() -> await(readStream())).hasMessageContaining("384 calls on streams under way");
        assertThat(read("file")).isNotDone();
    }

    @Test
    void streamsAreBoundedInBothDirections() throws IOException {
        ByteString tooMuch = ByteString.copyFrom(new byte[(256 << 10) + 1]);
        Request write = Request.newBuilder()
                .setWriteStream(WriteStream.newBuilder().setData(tooMuch))
                .build();
        Request open = Request.newBuilder()
                .setOpenStream(OpenStream.newBuilder().setPort(65_536))
                .build();
        assertThatThrownBy(() -> await(agent.forward(write))).hasMessageContaining("at most 256 KiB");
        assertThatThrownBy(() -> await(agent.forward(open))).hasMessageContaining("from 1 to 65535");

        CompletableFuture<Response> call = readStream();
        try (Guest guest = new Guest(1)) {
            guest.answer(
                    guest.receive(),
                    Response.newBuilder().setStreamData(StreamData.newBuilder().setData(tooMuch)));
            assertThatThrownBy(() -> await(call)).hasMessageContaining("over 256 KiB");
        }
    }

    @Test
    void aNumberedReadMayBeAnsweredWithOneMebibyte() throws IOException {
        Request numbered = Request.newBuilder()
                .setReadStream(ReadStream.newBuilder().setPiece(1))
                .build();
        CompletableFuture<Response> largest = agent.forward(numbered);
        CompletableFuture<Response> over = agent.forward(numbered);
        try (Guest guest = new Guest(1)) {
            for (int size : new int[] {1 << 20, (1 << 20) + 1}) {
                StreamData.Builder piece = StreamData.newBuilder().setData(ByteString.copyFrom(new byte[size]));
                guest.answer(guest.receive(), Response.newBuilder().setStreamData(piece));
            }
            assertThat(await(largest).getStreamData().getData().size()).isEqualTo(1 << 20);
            assertThatThrownBy(() -> await(over)).hasMessageContaining("over 1024 KiB");
        }
    }

    @Test
    void anOldAgentIsToldFromOneThatTookTheEnvironment() throws IOException {
        try (Guest guest = new Guest(1)) {
            var taken = CompletableFuture.supplyAsync(() -> agent.setEnvironment(Map.of("A", "b"), "pem"));
            Request request = guest.receive();
            assertThat(request.getSetEnvironment().getEnvMap()).isEqualTo(Map.of("A", "b"));
            assertThat(request.getSetEnvironment().getTrustedCertificatePem()).isEqualTo("pem");
            guest.answer(request, Response.newBuilder().setDone(Done.getDefaultInstance()));
            assertThat(taken.join()).isTrue();

            var unknown = CompletableFuture.supplyAsync(() -> agent.setEnvironment(Map.of(), ""));
            guest.answer(
                    guest.receive(),
                    Response.newBuilder().setFailure(Failure.newBuilder().setCode(Failure.Code.UNSUPPORTED)));
            assertThat(unknown.join()).isFalse();
        }
    }

    private CompletableFuture<Response> readStream() {
        return agent.forward(Request.newBuilder()
                .setReadStream(ReadStream.getDefaultInstance())
                .build());
    }

    private CompletableFuture<Response> read(String path) {
        return agent.forward(Request.newBuilder()
                .setReadFile(ReadFile.newBuilder().setPath(path))
                .build());
    }

    private static Response.Builder file(long fileId) {
        return Response.newBuilder().setFileData(FileData.newBuilder().setFileId(fileId));
    }
}
