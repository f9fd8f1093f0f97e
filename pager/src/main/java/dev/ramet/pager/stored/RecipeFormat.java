package dev.ramet.pager.stored;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layout.Extent;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

/**
 * A recipe as bytes: magic, version, scope, the parts, the extents, and a CRC-32C. An extent is its length and the
 * number of one of its layer's parts, or 0 for zeros, and mostly takes two bytes.
 */
public final class RecipeFormat {
    private static final int MAGIC = 0x52534156; // "RSAV"
    private static final int VERSION = 1;
    private static final int HEADER_BYTES = 2 * Integer.BYTES;
    private static final int DIGIT_BITS = 7;
    private static final int MORE_DIGITS = 1 << DIGIT_BITS;

    private RecipeFormat() {}

    public static byte[] encode(Recipe recipe) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(MAGIC);
        out.writeInt(VERSION);
        out.writeUTF(recipe.scope());
        Map<LayerId, Integer> numbers = new HashMap<>(Map.of(LayerId.ZEROS, 0));
        writeNumber(out, recipe.parts().size());
        int number = 0;
        for (PartId part : recipe.parts()) {
            numbers.putIfAbsent(part.layer(), ++number);
            out.writeLong(part.layer().value());
            out.writeLong(part.serial());
        }
        writeNumber(out, recipe.map().extents().size());
        for (Extent extent : recipe.map().extents()) {
            Integer layer = numbers.get(extent.layer());
            if (layer == null) {
                throw new IllegalArgumentException("no part holds " + extent);
            }
            writeNumber(out, extent.run().pages());
            writeNumber(out, layer);
        }
        out.writeInt(checksum(bytes.toByteArray(), bytes.size()));
        return bytes.toByteArray();
    }

    public static Recipe decode(byte[] bytes) throws IOException {
        int checked = bytes.length - Integer.BYTES;
        ByteBuffer whole = ByteBuffer.wrap(bytes);
        if (checked < HEADER_BYTES || whole.getInt() != MAGIC || whole.getInt(checked) != checksum(bytes, checked)) {
            throw new DamagedDataException("the record of the saved memory is corrupt");
        }
        int version = whole.getInt();
        if (version != VERSION) {
            throw new IOException(
                    "the saved memory has format version " + version + ", which this release cannot read");
        }
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes, HEADER_BYTES, checked - HEADER_BYTES));
        String scope = in.readUTF();
        List<PartId> parts = new ArrayList<>();
        for (long left = readNumber(in); left > 0; left--) {
            parts.add(new PartId(new LayerId(in.readLong()), in.readLong()));
        }
        List<Extent> extents = new ArrayList<>();
        long start = 0;
        for (long left = readNumber(in); left > 0; left--) {
            PageRun run = new PageRun(start, start + readNumber(in));
            int number = (int) readNumber(in);
            extents.add(new Extent(
                    run, number == 0 ? LayerId.ZEROS : parts.get(number - 1).layer()));
            start = run.end();
        }
        return new Recipe(scope, new MemoryMap(extents), parts);
    }

    /** Unsigned LEB128. */
    private static void writeNumber(DataOutputStream out, long number) throws IOException {
        long rest = number;
        for (; rest >= MORE_DIGITS; rest >>>= DIGIT_BITS) {
            out.writeByte((int) (rest % MORE_DIGITS) | MORE_DIGITS);
        }
        out.writeByte((int) rest);
    }

    private static long readNumber(DataInputStream in) throws IOException {
        long number = 0;
        for (int shift = 0; ; shift += DIGIT_BITS) {
            int digit = in.readUnsignedByte();
            number |= (long) (digit % MORE_DIGITS) << shift;
            if (digit < MORE_DIGITS) {
                return number;
            }
        }
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
