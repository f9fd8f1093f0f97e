package dev.ramet.blockstore.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/** A client that sends whatever it is told to. Its numbers come from the protocol, not from the server's code. */
final class NbdClient implements Closeable {
    static final int READ = 0;
    static final int WRITE = 1;
    static final int DISCONNECT = 2;
    static final int FLUSH = 3;
    static final int TRIM = 4;
    static final int WRITE_ZEROES = 6;
    static final int FUA = 1 << 16;

    static final int EIO = 5;
    static final int EINVAL = 22;
    static final int ENOSPC = 28;

    private final SocketChannel channel;
    private final DataInputStream in;
    private long cookie;
    private long answeredCookie;

    NbdClient(Path socket) throws IOException {
        channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
        in = new DataInputStream(Channels.newInputStream(channel));
    }

    /** Negotiates the oldest way, with EXPORT_NAME and its padding. */
    static NbdClient connect(Path socket) throws IOException {
        NbdClient client = new NbdClient(socket);
        try {
            client.greet(1);
            client.sendOption(1, 0, new byte[0]);
            client.receive(8 + 2 + 124);
            return client;
        } catch (IOException e) {
            client.close();
            throw e;
        }
    }

    void greet(int flags) throws IOException {
        assertThat(new String(receive(18), UTF_8)).startsWith("NBDMAGICIHAVEOPT");
        send(ByteBuffer.allocate(4).putInt(flags).array());
    }

    void sendOption(int option, int claimedLength, byte[] data) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(16 + data.length).put("IHAVEOPT".getBytes(UTF_8));
        send(bytes.putInt(option).putInt(claimedLength).put(data).array());
    }

    /** Returns the type of the first reply. */
    int option(int option, byte[] data) throws IOException {
        sendOption(option, data.length, data);
        assertThat(in.readLong()).isEqualTo(0x3e889045565a9L);
        assertThat(in.readInt()).isEqualTo(option);
        int type = in.readInt();
        receive(in.readInt());
        return type;
    }

    /** The upper half of {@code command} holds the flags. */
    void sendRequest(int command, long offset, int length) throws IOException {
        send(nextRequest(command, offset, length));
    }

    byte[] nextRequest(int command, long offset, int length) {
        cookie++;
        ByteBuffer bytes = ByteBuffer.allocate(28).putInt(0x25609513).putInt(command);
        return bytes.putLong(cookie).putLong(offset).putInt(length).array();
    }

    int receiveError() throws IOException {
        assertThat(in.readInt()).isEqualTo(0x67446698);
        int error = in.readInt();
        assertThat(in.readLong()).isEqualTo(++answeredCookie);
        return error;
    }

    int request(int command, long offset, int length) throws IOException {
        sendRequest(command, offset, length);
        return receiveError();
    }

    int write(long offset, byte[] data) throws IOException {
        sendRequest(WRITE, offset, data.length);
        send(data);
        return receiveError();
    }

    byte[] read(long offset, int length) throws IOException {
        assertThat(request(READ, offset, length)).isZero();
        return receive(length);
    }

    void send(byte[] bytes) throws IOException {
        Channels.newOutputStream(channel).write(bytes);
    }

    /** A close with unread input shows as a reset. */
    boolean isDropped() {
        try {
            return in.read() < 0;
        } catch (IOException e) {
            return true;
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    byte[] receive(int length) throws IOException {
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        return bytes;
    }
}
