package dev.ramet.hostd.guest;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import dev.ramet.proto.guest.Hello;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.security.SecureRandom;

/** One connection to the guest agent. One thread may send while another receives. */
final class LinkSession {
    private static final int PROTOCOL_VERSION = 2;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final DataInputStream input;
    private final OutputStream output;
    private int version;

    private LinkSession(SocketChannel channel) {
        this.input = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel), 32 * 1024));
        this.output = Channels.newOutputStream(channel);
    }

    /** Brings both directions back in step, wherever the last session was cut, and agrees on a version. */
    static LinkSession open(SocketChannel channel) throws IOException {
        byte[] nonce = new byte[Framing.NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        LinkSession session = new LinkSession(channel);
        session.output.write(new byte[Framing.RESET_BYTES]);
        session.send(Request.newBuilder()
                .setHello(
                        Hello.newBuilder().setNonce(ByteString.copyFrom(nonce)).setProtocolVersion(PROTOCOL_VERSION))
                .build());
        Framing.skipPast(nonce, session.input);
        int agreed = session.receive().getWelcome().getProtocolVersion();
        if (agreed < 1 || agreed > PROTOCOL_VERSION) {
            throw new IOException("the guest agent answered with protocol version " + agreed);
        }
        session.version = agreed;
        return session;
    }

    int version() {
        return version;
    }

    void send(Request request) throws IOException {
        output.write(Framing.encode(request.toByteArray()));
    }

    Response receive() throws IOException {
        // From one array, a piece of a file is parsed without another copy.
        CodedInputStream message = UnsafeByteOperations.unsafeWrap(
                        Framing.readMessage(input).toByteArray())
                .newCodedInput();
        message.enableAliasing(true);
        return Response.parseFrom(message);
    }
}
