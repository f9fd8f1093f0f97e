package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random operations on a store and on byte arrays must agree. Ids come from a small set, so they are reused. */
class ModelTest {
    private static final int STEPS = 500;
    private static final int IDS = 6;

    @TempDir
    Path scratch;

    private final Map<String, byte[]> images = new TreeMap<>();
    private final Map<String, byte[]> disks = new TreeMap<>();
    private final Set<String> durableImages = new HashSet<>();
    private final Set<String> durableDisks = new HashSet<>();

    /** Every content that a disk has had since it was last flushed. A power loss may take each block from any. */
    private final Map<String, List<byte[]>> unflushed = new TreeMap<>();

    private Path directory;
    private int boot;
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
        directory = scratch.resolve("store");
        open();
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
        } else if (choice < 28) {
            store.close();
            open();
            assertAllMatch();
        } else if (choice < 30) {
            recoverFrom(filesAtThisInstant());
        } else {
            useDisk(pick(disks));
        }
    }

    private void open() throws IOException {
        store = BlockStore.open(directory, "boot-" + boot);
    }

    /** What a kill would leave: nothing has been closed or cleaned up. */
    private Path filesAtThisInstant() throws IOException {
        Path copy = Files.createTempDirectory(scratch, "crash").resolve("store");
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.toList()) {
                Files.copy(path, copy.resolve(directory.relativize(path)));
            }
        }
        return copy;
    }

    private void recoverFrom(Path crashed) throws IOException {
        boolean lostPower = random.nextBoolean();
        store.close();
        directory = crashed;
        boot += lostPower ? 1 : 0;
        open();
        if (lostPower) {
            adoptSurvivors();
        }
        assertAllMatch();
    }

    private void adoptSurvivors() throws IOException {
        assertThat(store.imageIds()).containsAll(durableImages);
        assertThat(store.diskIds()).containsAll(durableDisks);
        images.keySet().retainAll(store.imageIds());
        disks.keySet().retainAll(store.diskIds());
        durableImages.addAll(images.keySet());
        for (Map.Entry<String, byte[]> disk : disks.entrySet()) {
            byte[] found = Fixtures.read(store.disk(disk.getKey()).orElseThrow(), 0, disk.getValue().length);
            assertEachBlockIsFromOneOf(unflushed.get(disk.getKey()), found);
            disk.setValue(found);
            noteFlushed(disk.getKey());
        }
    }

    private static void assertEachBlockIsFromOneOf(List<byte[]> versions, byte[] found) {
        for (int block = 0; block < found.length; block += BLOCK) {
            int start = block;
            int end = Math.min(block + BLOCK, found.length);
            assertThat(versions.stream().anyMatch(version -> Arrays.equals(found, start, end, version, start, end)))
                    .as("the block at %d is one that the disk has held since its flush", start)
                    .isTrue();
        }
    }

    private void noteFlushed(String id) {
        durableDisks.add(id);
        unflushed.put(id, new ArrayList<>(List.of(disks.get(id).clone())));
    }

    private void importImage() throws IOException {
        String id = anyId();
        byte[] content = anyContent();
        store.importImage(id, anyScope(), new MemoryDevice(content));
        images.putIfAbsent(id, content);
        durableImages.add(id);
    }

    /** Other things happen between its calls, and it may be abandoned, or cut short by a crash. */
    private void runBatch() throws IOException {
        Map<String, byte[]> added = new TreeMap<>();
        Path crashed = null;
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
                durableImages.addAll(added.keySet());
            }
            if (random.nextInt(4) == 0) {
                crashed = filesAtThisInstant();
            }
        }
        if (crashed != null) {
            recoverFrom(crashed);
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
            unflushed.put(id, new ArrayList<>(List.of(disks.get(id).clone())));
        }
    }

    private void deleteOne() throws IOException {
        String id = anyId();
        if (random.nextBoolean()) {
            store.deleteImage(id);
            images.remove(id);
            durableImages.remove(id);
        } else {
            store.deleteDisk(id);
            disks.remove(id);
            durableDisks.remove(id);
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
            unflushed.get(id).add(model.clone());
        } else if (choice < 65) {
            disk.writeZeros(offset, length);
            Arrays.fill(model, offset, offset + length, (byte) 0);
            unflushed.get(id).add(model.clone());
        } else if (choice < 80) {
            seal(disk, model);
        } else if (choice < 85) {
            disk.flush();
            noteFlushed(id);
        } else {
            Fixtures.assertSame(
                    Fixtures.read(disk, offset, length), Arrays.copyOfRange(model, offset, offset + length));
        }
    }

    private void seal(Disk disk, byte[] model) throws IOException {
        String image = anyId();
        store.deleteImage(image);
        durableImages.remove(image);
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
