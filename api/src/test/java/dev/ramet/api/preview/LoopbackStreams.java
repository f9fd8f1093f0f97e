package dev.ramet.api.preview;

import com.google.protobuf.ByteString;
import dev.ramet.api.FakeGuest;
import dev.ramet.api.FakeHost;
import dev.ramet.proto.guest.Done;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.ReadStream;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StreamData;
import dev.ramet.proto.guest.WriteStream;
import dev.ramet.proto.host.CallGuestRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** An agent's stream requests, over sockets to the loopback servers that a test has named. */
final class LoopbackStreams {
    private static final ThreadLocal<Response> PREPARED = new ThreadLocal<>();

    /** From a guest's port to the port of the test's server. */
    final Map<Integer, Integer> listening = new ConcurrentHashMap<>();

    final Map<String, Socket> open = new ConcurrentHashMap<>();
    final AtomicInteger openings = new AtomicInteger();

    /** The waiting is done in {@code before}, since the host answers under a lock. */
    void install(FakeHost host, String sandboxId) {
        host.guest(sandboxId).override = _ -> PREPARED.get();
        host.before = call -> PREPARED.set(call instanceof CallGuestRequest guest ? answer(guest.getRequest()) : null);
    }

    /** What an agent does by itself, in time, with the streams that a pause left open. */
    void expireAll() throws IOException {
        for (String streamId : open.keySet()) {
            close(streamId);
        }
    }

    private Response answer(Request request) {
        try {
            return switch (request.getKindCase()) {
                case OPEN_STREAM ->
                    connect(
                            request.getOpenStream().getStreamId(),
                            request.getOpenStream().getPort());
                case WRITE_STREAM -> write(request.getWriteStream());
                case READ_STREAM -> read(request.getReadStream());
                case CLOSE_STREAM -> close(request.getCloseStream().getStreamId());
                default -> null;
            };
        } catch (IOException e) {
            return FakeGuest.failure(Failure.Code.STREAM_NOT_FOUND, e.toString());
        }
    }

    private Response connect(String streamId, int port) throws IOException {
        openings.incrementAndGet();
        if (!listening.containsKey(port)) {
            return FakeGuest.failure(Failure.Code.CONNECTION_REFUSED, "<script>refused</script>");
        }
        open.put(streamId, new Socket(InetAddress.getLoopbackAddress(), listening.get(port)));
        return done();
    }

    private Response write(WriteStream write) throws IOException {
        Socket socket = find(write.getStreamId());
        socket.getOutputStream().write(write.getData().toByteArray());
        if (write.getEnd()) {
            socket.shutdownOutput();
        }
        return done();
    }

    private Response read(ReadStream read) throws IOException {
        Socket socket = find(read.getStreamId());
        socket.setSoTimeout(Math.max(1, read.getWaitMillis()));
        byte[] buffer = new byte[256 * 1024];
        int count;
        try {
            count = socket.getInputStream().read(buffer);
        } catch (SocketTimeoutException _) {
            count = 0;
        }
        return data(
                StreamData.newBuilder().setEnd(count < 0).setData(ByteString.copyFrom(buffer, 0, Math.max(0, count))));
    }

    static Response data(StreamData.Builder data) {
        return Response.newBuilder().setStreamData(data).build();
    }

    static Response done() {
        return Response.newBuilder().setDone(Done.getDefaultInstance()).build();
    }

    private Response close(String streamId) throws IOException {
        Socket socket = open.remove(streamId);
        if (socket != null) {
            socket.close();
        }
        return done();
    }

    private Socket find(String streamId) throws IOException {
        Socket socket = open.get(streamId);
        if (socket == null) {
            throw new IOException("no such stream");
        }
        return socket;
    }
}
