package dev.ramet.pager;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layer.LayerFile;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.PageStore;
import dev.ramet.pager.layer.Room;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A real block store and a folder on a real tmpfs. A page's content is one number, its stamp; 0 is a page of zeros. */
public final class TestHost implements AutoCloseable {
    static final Room AMPLE = _ -> {};
    public static final PageStore NO_STORE = (layer, pages, _) -> {
        throw new AssertionError(layer + " should not lack " + pages);
    };
    static final String TENANT = "tenant";

    private final Path blockDirectory;
    private final Path tmpfs;
    private final AtomicInteger directories = new AtomicInteger();
    private BlockStore blocks;
    private HostMemory memory;

    TestHost(Path blockDirectory) throws IOException {
        this.blockDirectory = blockDirectory;
        this.tmpfs = Files.createTempDirectory(Path.of("/dev/shm"), "ramet-pager-test");
        this.blocks = BlockStore.open(blockDirectory);
        this.memory = new HostMemory(blocks);
        memory.finishRecovery();
    }

    BlockStore blocks() {
        return blocks;
    }

    HostMemory memory() {
        return memory;
    }

    Path newDirectory() {
        return tmpfs.resolve("stack" + directories.incrementAndGet());
    }

    /** Forgets all that a killed process would. The caller does the recovery. */
    HostMemory restart() throws IOException {
        memory.close();
        blocks.close();
        blocks = BlockStore.open(blockDirectory);
        memory = new HostMemory(blocks);
        return memory;
    }

    HostMemory reboot() throws IOException {
        deleteTmpfs();
        Files.createDirectory(tmpfs);
        return restart();
    }

    LayerStack create(int pages) throws IOException {
        return memory.create(newDirectory(), (long) pages * PAGE_BYTES);
    }

    SavedMemory save(LayerStack stack, String scope) throws IOException {
        try (ImageBatch batch = blocks.newBatch(scope)) {
            SavedMemory saved = memory.save(stack, batch, scope);
            batch.commit();
            return saved;
        }
    }

    LayerStack load(SavedMemory saved) throws IOException {
        return memory.load(saved, newDirectory(), AMPLE);
    }

    LayerStack loadLazily(SavedMemory saved) throws IOException {
        return memory.load(saved, newDirectory(), AMPLE, 0);
    }

    /** Returns the pages freed. */
    long spill(LayerStack stack, LayerStack... spared) throws IOException {
        return memory.spill(stack, TENANT, List.of(spared), Long.MAX_VALUE) / PAGE_BYTES;
    }

    List<String> layerImages() {
        return blocks.imageIds().stream().filter(id -> id.startsWith("layer-")).toList();
    }

    long layerImagePages() throws IOException {
        long bytes = 0;
        for (String id : layerImages()) {
            bytes += blocks.image(id).sizeBytes();
        }
        return bytes / PAGE_BYTES;
    }

    /** By the kernel's count, with each file counted once. */
    long residentPages() throws IOException {
        Map<Object, Long> bytesByInode = new HashMap<>();
        for (Path file : filesUnder(tmpfs)) {
            if (file.toString().endsWith(LayerId.FILE_SUFFIX)) {
                try (LayerFile layer = LayerFile.open(file)) {
                    bytesByInode.put(Files.getAttribute(file, "unix:ino"), layer.allocatedBytes());
                }
            }
        }
        return bytesByInode.values().stream().mapToLong(Long::longValue).sum() / PAGE_BYTES;
    }

    /** Spoils a byte in the middle of every pack. */
    void corruptPacks() throws IOException {
        for (Path pack : filesUnder(blockDirectory.resolve("packs"))) {
            if (Files.isRegularFile(pack)) {
                byte[] bytes = Files.readAllBytes(pack);
                bytes[bytes.length / 2] ^= 1;
                Files.write(pack, bytes);
            }
        }
    }

    static PageSet pages(long start, long end) {
        return PageSet.of(new PageRun(start, end));
    }

    /** As a capture does: the layer takes these pages of the guest's memory. */
    static void push(LayerStack stack, PageSet pages, long[] stamps) throws IOException {
        LayerId layer = LayerId.random();
        try (FileChannel file = FileChannel.open(stack.file(layer), CREATE_NEW, WRITE)) {
            for (PageRun run : pages.runs()) {
                for (long page = run.start(); page < run.end(); page++) {
                    file.write(content(stamps[(int) page]), page * PAGE_BYTES);
                }
            }
        }
        stack.push(layer, pages);
        stack.markRemapped();
    }

    /** Gives the pages new stamps, and captures them. */
    static void write(LayerStack stack, PageSet pages, long[] stamps) throws IOException {
        SplittableRandom random = new SplittableRandom();
        for (PageRun run : pages.runs()) {
            for (long page = run.start(); page < run.end(); page++) {
                stamps[(int) page] = random.nextLong(1, Long.MAX_VALUE);
            }
        }
        push(stack, pages, stamps);
    }

    /** A page that is not wholly that of its stamp gives -1. */
    static long[] read(LayerStack stack) throws IOException {
        try (FrozenStack frozen = stack.freeze()) {
            long[] stamps = new long[(int) frozen.map().whole().pages()];
            ByteBuffer all = ByteBuffer.allocate((int) frozen.sizeBytes());
            frozen.read(0, all);
            for (int page = 0; page < stamps.length; page++) {
                ByteBuffer bytes = all.slice(page * PAGE_BYTES, PAGE_BYTES);
                stamps[page] = bytes.equals(content(bytes.getLong(0))) ? bytes.getLong(0) : -1;
            }
            return stamps;
        }
    }

    private static ByteBuffer content(long stamp) {
        byte[] bytes = new byte[PAGE_BYTES];
        if (stamp != 0) {
            new SplittableRandom(stamp).nextBytes(bytes);
        }
        return ByteBuffer.wrap(bytes).putLong(0, stamp);
    }

    private static List<Path> filesUnder(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.sorted(Comparator.reverseOrder()).toList();
        }
    }

    private void deleteTmpfs() throws IOException {
        for (Path file : filesUnder(tmpfs)) {
            Files.delete(file);
        }
    }

    @Override
    public void close() throws IOException {
        memory.close();
        deleteTmpfs();
        blocks.close();
    }
}
