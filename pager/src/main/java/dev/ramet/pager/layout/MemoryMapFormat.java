package dev.ramet.pager.layout;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/** A map on file, big-endian: magic, version, extent count, each extent's end page and layer, and a CRC-32C. */
public final class MemoryMapFormat {
    private static final int MAGIC = 0x524d4150; // "RMAP"
    private static final int VERSION = 1;
    private static final int FIXED_BYTES = 4 * Integer.BYTES;
    private static final int EXTENT_BYTES = 2 * Long.BYTES;

    private MemoryMapFormat() {}

    public static byte[] encode(MemoryMap map) {
        byte[] bytes = new byte[FIXED_BYTES + map.extents().size() * EXTENT_BYTES];
        ByteBuffer out = ByteBuffer.wrap(bytes);
        out.putInt(MAGIC).putInt(VERSION).putInt(map.extents().size());
        for (Extent extent : map.extents()) {
            out.putLong(extent.run().end()).putLong(extent.layer().value());
        }
        out.putInt(checksum(bytes));
        return bytes;
    }

    public static MemoryMap read(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            if (in.getInt() != MAGIC) {
                throw new IOException(file + " is not a memory map");
            }
            int version = in.getInt();
            if (version != VERSION) {
                throw new IOException(file + " has format version " + version + ", which this release cannot read");
            }
            if (in.getInt(bytes.length - Integer.BYTES) != checksum(bytes)) {
                throw new IOException("the memory map " + file + " is corrupt");
            }
            List<Extent> extents = new ArrayList<>();
            long start = 0;
            for (int left = in.getInt(); left > 0; left--) {
                PageRun run = new PageRun(start, in.getLong());
                extents.add(new Extent(run, new LayerId(in.getLong())));
                start = run.end();
            }
            return new MemoryMap(extents);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            throw new IOException("the memory map " + file + " is corrupt", e);
        }
    }

    private static int checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, bytes.length - Integer.BYTES);
        return (int) crc.getValue();
    }
}
