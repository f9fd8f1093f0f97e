package dev.ramet.api.preview;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.api.Stack;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;

/** One end of a connection, on which a test speaks HTTP by hand. */
final class Peer implements AutoCloseable {
    final Socket socket;
    final InputStream input;

    record Head(String line, List<String> headers) {
        int status() {
            return Integer.parseInt(line.substring(9, 12));
        }

        List<String> all(String name) {
            return headers.stream()
                    .filter(header -> header.regionMatches(true, 0, name + ": ", 0, name.length() + 2))
                    .map(header -> header.substring(name.length() + 2))
                    .toList();
        }

        /** Empty if there is none. */
        String get(String name) {
            return String.join("\n", all(name));
        }
    }

    Peer(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout((int) Stack.PATIENCE.toMillis());
        input = new BufferedInputStream(socket.getInputStream());
    }

    Peer send(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
        return this;
    }

    Peer sendHead(String line, String... headers) throws IOException {
        return send(line + "\r\n" + (headers.length == 0 ? "" : String.join("\r\n", headers) + "\r\n") + "\r\n");
    }

    Head head() throws IOException {
        String first = line();
        List<String> headers = new ArrayList<>();
        for (String header = line(); !header.isEmpty(); header = line()) {
            headers.add(header);
        }
        return new Head(first, headers);
    }

    String read(int count) throws IOException {
        return new String(input.readNBytes(count), ISO_8859_1);
    }

    String rest() throws IOException {
        return new String(input.readAllBytes(), ISO_8859_1);
    }

    /** Empty for the last one. */
    String chunk() throws IOException {
        String chunk = read(Integer.parseInt(line(), 16));
        assertThat(line()).isEmpty();
        return chunk;
    }

    /** Returns the body. */
    String expectRefusal(int status, String code) throws IOException {
        Head head = head();
        String body = read(Integer.parseInt(head.get("content-length")));
        assertThat(head.status()).as(body).isEqualTo(status);
        assertThat(head.get("x-ramet-error")).isEqualTo(code);
        return body;
    }

    void expectReset() {
        assertThatThrownBy(this::rest).isInstanceOf(SocketException.class);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = input.read(); next != '\n'; next = input.read()) {
            if (next < 0) {
                throw new EOFException("after '" + line + "'");
            }
            line.append((char) next);
        }
        return line.toString().stripTrailing();
    }
}
