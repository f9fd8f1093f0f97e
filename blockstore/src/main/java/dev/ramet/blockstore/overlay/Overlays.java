package dev.ramet.blockstore.overlay;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.OpenFile;
import dev.ramet.blockstore.manifest.ChunkedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;

/** The directory of overlay files: creates them, loads them, and makes chains of them durable. */
public final class Overlays {
    private static final int RECORDS_PER_READ = 4096;

    private final Folder folder;
    private final FilePool files;
    private final String bootId;

    // Used during start-up only, so that chains share their overlays, and the map of their common part.
    private final Map<String, Loaded> loaded = new HashMap<>();
    private final Level bottom = new Level(BlockMap.UNWRITTEN, new HashMap<>());

    private record Loaded(Overlay overlay, OverlayHeader header, long records) {}

    private record Level(BlockMap map, Map<String, Level> above) {}

    public Overlays(Folder folder, FilePool files, String bootId) {
        this.folder = folder;
        this.files = files;
        this.bootId = bootId;
    }

    /** For start-up only. The result is not retained. The lowest overlay is named first. */
    public Content load(ChunkedImage base, List<String> names, long sizeBytes) throws IOException {
        List<Overlay> chain = new ArrayList<>();
        Level level = bottom;
        for (String name : names) {
            Loaded file = open(name);
            Level next = level.above().get(name);
            if (next == null) {
                next = new Level(replay(file, level.map()), new HashMap<>());
                level.above().put(name, next);
            }
            chain.add(file.overlay());
            level = next;
        }
        return new Content(base, List.copyOf(chain), level.map(), sizeBytes);
    }

    /** For start-up only. Follows the headers down from {@code topName}, which may be empty, and names the lowest first. */
    public List<String> chainEndingIn(String topName) throws IOException {
        SequencedSet<String> chain = new LinkedHashSet<>();
        for (String name = topName; !name.isEmpty(); name = open(name).header().parent()) {
            if (!chain.add(name)) {
                throw new DamagedDataException(folder.path(name) + " is corrupt: it is its own ancestor");
            }
        }
        return List.copyOf(chain.reversed());
    }

    /** Ends start-up, and returns the overlay files that nothing has retained. */
    public List<Path> finishLoading() throws IOException {
        List<Path> unused = new ArrayList<>();
        for (String name : folder.names()) {
            Loaded file = loaded.get(name);
            if (file == null || !file.overlay().isRetained()) {
                unused.add(folder.path(name));
            }
        }
        loaded.clear();
        bottom.above().clear();
        return unused;
    }

    /** Puts a new, empty overlay on top of {@code beneath}, which must not change again. Its content is retained. */
    public OverlayWriter create(Content beneath) throws IOException {
        Path path = folder.path(Folder.uniqueName());
        OverlayHeader header = new OverlayHeader("", bootId, beneath.blocks(), 0);
        try (OpenFile file = new OpenFile(path, CREATE_NEW, WRITE)) {
            file.write(0, header.encode());
            // An empty first record gives the file its length, so that a truncated file is never taken for a new one.
            file.write(header.recordOffset(0), new LogRecord(0, 0, false).encode());
        } catch (IOException e) {
            Files.deleteIfExists(path);
            throw e;
        }
        List<Overlay> chain = new ArrayList<>(beneath.chain());
        chain.add(new Overlay(files, path, header, 1));
        OverlayWriter writer = new OverlayWriter(beneath.with(List.copyOf(chain), beneath.map()));
        writer.content().retain();
        return writer;
    }

    /** Makes every overlay of {@code content} durable. One that has not changed is synced only once. */
    public void sync(Content content) throws IOException {
        for (Overlay overlay : content.chain()) {
            overlay.sync();
        }
        if (!content.chain().stream().allMatch(Overlay::isAnchored)) {
            folder.sync();
            content.chain().forEach(Overlay::markAnchored);
        }
    }

    long usableBytes() {
        return folder.usableBytes();
    }

    private Loaded open(String name) throws IOException {
        Loaded known = loaded.get(name);
        if (known != null) {
            return known;
        }
        Path path = folder.path(name);
        try (OpenFile file = new OpenFile(path, READ)) {
            OverlayHeader header = OverlayHeader.decode(path, file.read(0, OverlayHeader.MAX_BYTES));
            long present = (file.sizeBytes() - header.recordOffset(0)) / LogRecord.BYTES;
            if (present < Math.max(1, header.durableRecords())) {
                throw new DamagedDataException(path + " is cut short: part of its log is missing");
            }
            long trusted = header.bootId().equals(bootId) ? present : header.durableRecords();
            Loaded opened = new Loaded(new Overlay(files, path, header, trusted), header, trusted);
            loaded.put(name, opened);
            return opened;
        }
    }

    private BlockMap replay(Loaded source, BlockMap beneath) throws IOException {
        Path path = folder.path(source.overlay().name());
        try (OpenFile file = new OpenFile(path, READ)) {
            BlockMap map = beneath;
            long storedBlocks = 0;
            for (long index = 0; index < source.records(); index += RECORDS_PER_READ) {
                int count = (int) Math.min(RECORDS_PER_READ, source.records() - index);
                ByteBuffer log = file.read(source.header().recordOffset(index), count * LogRecord.BYTES);
                while (log.hasRemaining()) {
                    LogRecord change = LogRecord.get(path, log);
                    storedBlocks += change.blocksAddedTo(source.overlay(), map);
                    map = change.applyTo(map, source.overlay());
                }
            }
            source.overlay().setStoredBlocks(storedBlocks);
            return map;
        }
    }
}
