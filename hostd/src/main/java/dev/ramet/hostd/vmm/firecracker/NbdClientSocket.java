package dev.ramet.hostd.vmm.firecracker;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** A connection to hostd's NBD server, past the handshake, which the kernel leaves to its user. */
record NbdClientSocket(Descriptor socket, long sizeBytes, int serverFlags) implements Closeable {
    private static final short AF_UNIX = 1;
    private static final long SOCK_STREAM = 1;
    private static final int ADDRESS_BYTES = 110;
    private static final int GREETING_BYTES = 18;
    private static final int FIXED_NEWSTYLE_NO_ZEROES = 3;
    private static final int OPT_EXPORT_NAME = 1;
    private static final int EXPORT_BYTES = Long.BYTES + Short.BYTES;

    static NbdClientSocket connect(Path server) throws IOException {
        Descriptor socket = Descriptor.socket(AF_UNIX, SOCK_STREAM, 0);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocate(ADDRESS_BYTES, Short.BYTES);
            address.set(JAVA_SHORT, 0, AF_UNIX);
            address.setString(Short.BYTES, server.toString());
            Syscall.CONNECT.call(socket.number(), address.address(), ADDRESS_BYTES);
            readExactly(socket, GREETING_BYTES);
            socket.write(ByteBuffer.allocate(20)
                    .putInt(FIXED_NEWSTYLE_NO_ZEROES)
                    .put("IHAVEOPT".getBytes(US_ASCII))
                    .putInt(OPT_EXPORT_NAME)
                    .putInt(0)
                    .array());
            ByteBuffer export = readExactly(socket, EXPORT_BYTES);
            return new NbdClientSocket(socket, export.getLong(), Short.toUnsignedInt(export.getShort()));
        } catch (IOException e) {
            socket.close();
            throw new IOException("cannot reach the NBD server at " + server + ": " + e.getMessage(), e);
        }
    }

    private static ByteBuffer readExactly(Descriptor socket, int count) throws IOException {
        byte[] bytes = {};
        while (bytes.length < count) {
            bytes = Bytes.concat(bytes, socket.read(count - bytes.length));
        }
        return ByteBuffer.wrap(bytes);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
