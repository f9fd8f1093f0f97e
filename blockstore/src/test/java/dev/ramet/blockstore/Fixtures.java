package dev.ramet.blockstore;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Shorthand that the tests share. */
public final class Fixtures {
    public static final int BLOCK = 4096;
    public static final int CHUNK = 64 * 1024;
    public static final int MIB = 1 << 20;

    private Fixtures() {}

    public static byte[] random(long seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    public static byte[] filled(int value, int length) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }

    /** Imports {@code content} as the image "base", and makes the disk "disk" from it. */
    public static Disk diskOf(BlockStore store, byte[] content) throws IOException {
        store.importImage("base", "tenant", new MemoryDevice(content));
        return store.createDisk("disk", "base", content.length);
    }

    /** Stores all of {@code content} in a batch of its own. Returns the bytes added. */
    public static long storeWhole(BlockStore store, String imageId, String scope, byte[] content) throws IOException {
        try (ImageBatch batch = store.newBatch(scope)) {
            batch.add(imageId, new MemoryDevice(content), List.of(new ByteRange(0, content.length)));
            return batch.commit();
        }
    }

    /** Seals the disk, stores that as {@code imageId}, and deletes the sealed image. Returns the bytes added. */
    public static long checkpoint(BlockStore store, Disk disk, String imageId, String scope) throws IOException {
        String sealed = "sealed-" + imageId;
        disk.seal(sealed);
        try (ImageBatch batch = store.newBatch(scope)) {
            batch.addSealed(imageId, sealed);
            return batch.commit();
        } finally {
            store.deleteImage(sealed);
        }
    }

    /** Reads into a buffer that is not blank, so that a skipped range cannot pass for zeros. */
    public static byte[] read(BlockSource source, long offset, int length) throws IOException {
        ByteBuffer target = ByteBuffer.wrap(filled(0x5a, length));
        source.read(offset, target);
        assertThat(target.remaining()).isZero();
        return target.array();
    }

    /** Writes to the device, and to the array that models it. */
    public static void write(BlockDevice device, byte[] model, int offset, byte[] data) throws IOException {
        device.write(offset, ByteBuffer.wrap(data));
        System.arraycopy(data, 0, model, offset, data.length);
    }

    public static void assertHolds(BlockSource source, byte[] expected) throws IOException {
        assertThat(source.sizeBytes()).isEqualTo(expected.length);
        assertSame(read(source, 0, expected.length), expected);
    }

    public static void assertSame(byte[] actual, byte[] expected) {
        assertThat(Arrays.mismatch(actual, expected)).as("first differing byte").isEqualTo(-1);
    }

    public static List<Path> filesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.toList();
        }
    }

    public static Path onlyFileIn(Path directory) throws IOException {
        List<Path> files = filesIn(directory);
        assertThat(files).hasSize(1);
        return files.getFirst();
    }

    public static void assertNothingStored(Path store) {
        for (String folder : List.of("overlays", "disks", "images", "manifests", "packs")) {
            assertThat(store.resolve(folder)).isEmptyDirectory();
        }
    }

    /** A negative offset counts from the end. */
    public static void flipByte(Path path, long offset) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            long position = offset < 0 ? file.length() + offset : offset;
            file.seek(position);
            int old = file.read();
            file.seek(position);
            file.write(~old);
        }
    }
}
