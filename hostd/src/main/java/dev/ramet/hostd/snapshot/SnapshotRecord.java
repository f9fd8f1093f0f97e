package dev.ramet.hostd.snapshot;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.hostd.storage.RecordFiles;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * All of a snapshot that is not in the block store. Its file is a mark, a version, a deflated body, and a CRC-32C of
 * those. The body is the header as JSON, the saved memory and the device state, each after its length.
 */
final class SnapshotRecord {
    private static final byte[] MARK = "RAMETSNP".getBytes(US_ASCII);
    private static final int VERSION = 1;
    private static final int PREFIX_BYTES = MARK.length + Integer.BYTES;
    private static final int MAX_FILE_BYTES = 64 << 20;

    private final SnapshotHeader header;
    private final byte[] memory;
    private final byte[] deviceState;

    SnapshotRecord(SnapshotHeader header, byte[] memory, byte[] deviceState) {
        this.header = header;
        this.memory = memory;
        this.deviceState = deviceState;
    }

    SnapshotHeader header() {
        return header;
    }

    byte[] memory() {
        return memory;
    }

    byte[] deviceState() {
        return deviceState;
    }

    byte[] encode() throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        file.write(ByteBuffer.allocate(PREFIX_BYTES).put(MARK).putInt(VERSION).array());
        try (DataOutputStream body = new DataOutputStream(new DeflaterOutputStream(file))) {
            for (byte[] part : List.of(RecordFiles.encode(header), memory, deviceState)) {
                body.writeInt(part.length);
                body.write(part);
            }
        }
        int checksum = checksum(file.toByteArray(), file.size());
        file.write(ByteBuffer.allocate(Integer.BYTES).putInt(checksum).array());
        return file.toByteArray();
    }

    /** Throws {@link DamagedDataException} for bad bytes, and another exception if they may be good. */
    static SnapshotRecord read(Path file) throws IOException {
        return decode(file, Files.size(file) > MAX_FILE_BYTES ? new byte[0] : Files.readAllBytes(file));
    }

    /** {@code file} is what a message calls the bytes. */
    static SnapshotRecord decode(Path file, byte[] bytes) throws IOException {
        int end = bytes.length - Integer.BYTES;
        if (end < PREFIX_BYTES
                || !Arrays.equals(bytes, 0, MARK.length, MARK, 0, MARK.length)
                || ByteBuffer.wrap(bytes).getInt(end) != checksum(bytes, end)) {
            throw new DamagedDataException("its record does not match its checksum");
        }
        int version = ByteBuffer.wrap(bytes).getInt(MARK.length);
        if (version != VERSION) {
            throw new IOException("its record has format version " + version + ", which this release cannot read");
        }
        try (DataInputStream body = new DataInputStream(
                new InflaterInputStream(new ByteArrayInputStream(bytes, PREFIX_BYTES, end - PREFIX_BYTES)))) {
            SnapshotHeader header = RecordFiles.decode(file, readPart(body), SnapshotHeader.class);
            return new SnapshotRecord(header, readPart(body), readPart(body));
        }
    }

    private static byte[] readPart(DataInputStream body) throws IOException {
        return body.readNBytes(body.readInt());
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
