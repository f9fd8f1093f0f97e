package dev.ramet.blockstore.file;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ramet.blockstore.DamagedDataException;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * The frame around every stored structure: magic, version, body length, body, and a CRC-32C of all of those.
 *
 * @param magic eight ASCII characters
 */
public record Format(String magic, int version) {
    /** Room for any text that {@link #putText} takes. */
    public static final int MAX_TEXT_BYTES = 256;

    private static final int MAGIC_BYTES = 8;
    private static final int HEAD_BYTES = MAGIC_BYTES + 2 * Integer.BYTES;

    /** Reads a body whose checksum has matched. */
    public interface Parser<T> {
        T parse(ByteBuffer body) throws IOException;
    }

    public ByteBuffer encode(int maxBodyBytes, Consumer<ByteBuffer> body) {
        ByteBuffer frame = ByteBuffer.allocate(HEAD_BYTES + maxBodyBytes + Integer.BYTES);
        frame.put(magic.getBytes(US_ASCII)).putInt(version).putInt(0);
        body.accept(frame);
        frame.putInt(HEAD_BYTES - Integer.BYTES, frame.position() - HEAD_BYTES);
        return frame.putInt(checksum(frame.slice(0, frame.position()))).flip();
    }

    public <T> T read(Path file, Parser<T> parser) throws IOException {
        return decode(file, ByteBuffer.wrap(Files.readAllBytes(file)), parser);
    }

    /** Whether the frame at the start of {@code bytes} claims this version. */
    public boolean isVersionOf(ByteBuffer bytes) {
        return bytes.limit() >= HEAD_BYTES && bytes.getInt(MAGIC_BYTES) == version;
    }

    /** Parses the frame at the start of {@code bytes}, which came from {@code origin}. Later bytes are ignored. */
    public <T> T decode(Path origin, ByteBuffer bytes, Parser<T> parser) throws IOException {
        int room = bytes.limit() - HEAD_BYTES - Integer.BYTES;
        if (room < 0 || !bytes.slice(0, MAGIC_BYTES).equals(US_ASCII.encode(magic))) {
            throw new DamagedDataException(origin + " is corrupt: it has no " + magic + " header");
        }
        int found = bytes.getInt(MAGIC_BYTES);
        if (found != version) {
            throw new IOException(origin + " has format version " + found + ", and this release reads " + version);
        }
        int length = bytes.getInt(HEAD_BYTES - Integer.BYTES);
        if (length < 0
                || length > room
                || bytes.getInt(HEAD_BYTES + length) != checksum(bytes.slice(0, HEAD_BYTES + length))) {
            throw new DamagedDataException(origin + " is corrupt: its checksum does not match");
        }
        try {
            return parser.parse(bytes.slice(HEAD_BYTES, length));
        } catch (BufferUnderflowException e) {
            throw new DamagedDataException(origin + " is corrupt: it lacks fields", e);
        }
    }

    public static int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }

    /** Writes a length byte and at most 255 ASCII characters. */
    public static void putText(ByteBuffer body, String text) {
        body.put((byte) text.length()).put(text.getBytes(US_ASCII));
    }

    public static String getText(ByteBuffer body) {
        byte[] text = new byte[Byte.toUnsignedInt(body.get())];
        body.get(text);
        return new String(text, US_ASCII);
    }
}
