package dev.ramet.hostd.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import javax.net.ssl.SSLException;

/** One end of a connection, which a test drives byte by byte. Text has one character for each byte. */
record Wire(Socket socket) implements Closeable {
    static final int PATIENCE_MILLIS = 30_000;

    static Wire on(Socket socket) throws IOException {
        socket.setSoTimeout(PATIENCE_MILLIS);
        socket.setTcpNoDelay(true);
        return new Wire(socket);
    }

    Wire send(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
        return this;
    }

    /** Sends a first line and headers. */
    Wire sendHead(String... lines) throws IOException {
        return send(String.join("\r\n", lines) + "\r\n\r\n");
    }

    Wire sendChunk(String text) throws IOException {
        return send(Integer.toHexString(text.length()) + "\r\n" + text + "\r\n");
    }

    String read(int bytes) throws IOException {
        return new String(socket.getInputStream().readNBytes(bytes), ISO_8859_1);
    }

    String readThrough(String end) throws IOException {
        StringBuilder text = new StringBuilder();
        while (text.indexOf(end, text.length() - end.length()) < 0) {
            int next = socket.getInputStream().read();
            if (next < 0) {
                throw new EOFException("after: " + text);
            }
            text.append((char) next);
        }
        return text.toString();
    }

    String readHead() throws IOException {
        return readThrough("\r\n\r\n");
    }

    String readChunk() throws IOException {
        String chunk = read(Integer.parseInt(readThrough("\r\n").strip(), 16));
        readThrough("\r\n");
        return chunk;
    }

    String readChunks() throws IOException {
        StringBuilder body = new StringBuilder();
        for (String chunk = readChunk(); !chunk.isEmpty(); chunk = readChunk()) {
            body.append(chunk);
        }
        return body.toString();
    }

    /** Returns what comes until the peer closes or resets the connection, and fails if it does neither. */
    String readToEnd() throws IOException {
        StringBuilder text = new StringBuilder();
        try {
            for (String next = read(1); !next.isEmpty(); next = read(1)) {
                text.append(next);
            }
        } catch (SocketException | SSLException _) {
            // A reset is an end too. A timeout is neither of these.
        }
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        if (!socket.isClosed()) {
            // Or TLS would wait for the peer's goodbye.
            socket.setSoTimeout(1);
        }
        socket.close();
    }
}
