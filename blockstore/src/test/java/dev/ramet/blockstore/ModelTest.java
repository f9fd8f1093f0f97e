package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random operations on a store and on byte arrays must agree. Ids come from a small set, so they are reused. */
class ModelTest {
    private static final int STEPS = 500;
    private static final int IDS = 6;

    @TempDir
    Path directory;

    private final Map<String, byte[]> images = new TreeMap<>();
    private final Map<String, byte[]> disks = new TreeMap<>();
    private BlockStore store;
    private Random random;
    private String lastSealed = "";

    @AfterEach
    void closeStore() throws IOException {
        store.close();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void agreesWithArraysAndLeavesNothingBehind(long seed) throws IOException {
        random = new Random(seed);
        store = BlockStore.open(directory);
        for (int step = 0; step < STEPS; step++) {
            step();
        }
        assertAllMatch();

        while (!images.isEmpty() || !disks.isEmpty()) {
            deleteOne();
            store.collect(true);
            assertAllMatch();
        }
        Fixtures.assertNothingStored(directory);
    }

    private void step() throws IOException {
        int choice = random.nextInt(100);
        if (images.isEmpty() || choice < 2) {
            importImage();
        } else if (disks.isEmpty() || choice < 10) {
            createDisk();
        } else if (choice < 18) {
            deleteOne();
        } else if (choice < 21) {
            store.collect(random.nextBoolean());
        } else if (choice < 27) {
            runBatch();
        } else if (choice < 29) {
            store.close();
            store = BlockStore.open(directory);
            assertAllMatch();
        } else {
            useDisk(pick(disks));
        }
    }

    private void importImage() throws IOException {
        String id = anyId();
        byte[] content = anyContent();
        store.importImage(id, anyScope(), new MemoryDevice(content));
        images.putIfAbsent(id, content);
    }

    /** Other things happen between its calls, and it is not always committed. */
    private void runBatch() throws IOException {
        Map<String, byte[]> added = new TreeMap<>();
        try (ImageBatch batch = store.newBatch(anyScope())) {
            if (random.nextBoolean()) {
                addSparse(batch, added);
            }
            String sealed = random.nextBoolean() && images.containsKey(lastSealed) ? lastSealed : pick(images);
            String id = anyId();
            if (!added.containsKey(id)) {
                batch.addSealed(id, sealed);
                added.put(id, images.getOrDefault(id, images.get(sealed)));
            }
            deleteOne();
            if (random.nextBoolean()) {
                store.collect(true);
            }
            if (random.nextInt(5) > 0) {
                batch.commit();
                images.putAll(added);
            }
        }
    }

    private void addSparse(ImageBatch batch, Map<String, byte[]> added) throws IOException {
        byte[] source = anyContent();
        byte[] expected = new byte[source.length];
        List<ByteRange> ranges = new ArrayList<>();
        for (int count = random.nextInt(6); count > 0; count--) {
            int offset = position(source.length);
            int length = position(Math.min(source.length - offset, 2 * CHUNK));
            ranges.add(new ByteRange(offset, length));
            System.arraycopy(source, offset, expected, offset, length);
        }
        String id = anyId();
        batch.add(id, new MemoryDevice(source), ranges);
        added.put(id, images.getOrDefault(id, expected));
    }

    private String anyScope() {
        return List.of("one", "one", "one", "two", "system").get(random.nextInt(5));
    }

    private byte[] anyContent() {
        byte[] content = new byte[position(8 * CHUNK) + 1];
        for (int start = 0; start < content.length; start += CHUNK) {
            int kind = random.nextInt(6);
            byte[] chunk = kind < 3 ? Fixtures.filled(kind, CHUNK) : Fixtures.random(kind, CHUNK);
            System.arraycopy(chunk, 0, content, start, Math.min(CHUNK, content.length - start));
        }
        return content;
    }

    private void createDisk() throws IOException {
        String id = anyId();
        String image = pick(images);
        if (!disks.containsKey(id)) {
            int size = images.get(image).length + (random.nextBoolean() ? 0 : position(2 * CHUNK));
            store.createDisk(id, image, size);
            disks.put(id, Arrays.copyOf(images.get(image), size));
        }
    }

    private void deleteOne() throws IOException {
        String id = anyId();
        if (random.nextBoolean()) {
            store.deleteImage(id);
            images.remove(id);
        } else {
            store.deleteDisk(id);
            disks.remove(id);
        }
    }

    private void useDisk(String id) throws IOException {
        Disk disk = store.disk(id).orElseThrow();
        byte[] model = disks.get(id);
        int offset = position(model.length);
        int length = position(Math.min(model.length - offset, random.nextBoolean() ? 3 * BLOCK : 5 * CHUNK));
        int choice = random.nextInt(100);
        if (choice < 45) {
            Fixtures.write(disk, model, offset, Fixtures.random(random.nextLong(), length));
        } else if (choice < 65) {
            disk.writeZeros(offset, length);
            Arrays.fill(model, offset, offset + length, (byte) 0);
        } else if (choice < 80) {
            seal(disk, model);
        } else if (choice < 83) {
            disk.flush();
        } else {
            Fixtures.assertSame(
                    Fixtures.read(disk, offset, length), Arrays.copyOfRange(model, offset, offset + length));
        }
    }

    private void seal(Disk disk, byte[] model) throws IOException {
        String image = anyId();
        store.deleteImage(image);
        disk.seal(image);
        lastSealed = image;
        images.put(image, model.clone());
    }

    private void assertAllMatch() throws IOException {
        assertThat(store.imageIds()).isEqualTo(images.keySet());
        assertThat(store.diskIds()).isEqualTo(disks.keySet());
        for (Map.Entry<String, byte[]> image : images.entrySet()) {
            assertHolds(store.image(image.getKey()), image.getValue());
        }
        for (Map.Entry<String, byte[]> disk : disks.entrySet()) {
            assertHolds(store.disk(disk.getKey()).orElseThrow(), disk.getValue());
        }
    }

    /** From 0 to {@code max}, and on a block boundary half of the time. */
    private int position(int max) {
        int position = random.nextInt(max + 1);
        return random.nextBoolean() ? position : position - position % BLOCK;
    }

    private String anyId() {
        return "id-" + random.nextInt(IDS);
    }

    private String pick(Map<String, byte[]> from) {
        return List.copyOf(from.keySet()).get(random.nextInt(from.size()));
    }
}
