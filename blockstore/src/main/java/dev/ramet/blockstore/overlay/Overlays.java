package dev.ramet.blockstore.overlay;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.chunk.ChunkedImage;
import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.OpenFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** The directory of overlay files: creates them, loads them, and makes chains of them durable. */
public final class Overlays {
    private static final int RECORDS_PER_READ = 4096;

    private final Folder folder;
    private final FilePool files;
    private final String bootId;

    /** Used during start-up only, so that chains share their common part. */
    private final Map<String, Level> loaded = new HashMap<>();

    private record Level(@Nullable Overlay overlay, BlockMap map) {}

    public Overlays(Folder folder, FilePool files, String bootId) {
        this.folder = folder;
        this.files = files;
        this.bootId = bootId;
    }

    /** For start-up only. The result is not retained. An empty {@code topName} means no overlay. */
    public Content load(ChunkedImage base, String topName, long sizeBytes) throws IOException {
        SequencedMap<String, OverlayHeader> topFirst = new LinkedHashMap<>();
        String name = topName;
        while (!name.isEmpty() && !loaded.containsKey(name)) {
            OverlayHeader header = readHeader(folder.path(name));
            if (topFirst.put(name, header) != null) {
                throw new IOException(folder.path(name) + " is corrupt: it is its own ancestor");
            }
            name = header.parent();
        }
        Level level = loaded.getOrDefault(name, new Level(null, BlockMap.UNWRITTEN));
        for (Map.Entry<String, OverlayHeader> next : topFirst.reversed().entrySet()) {
            level = replay(folder.path(next.getKey()), next.getValue(), level);
            loaded.put(next.getKey(), level);
        }
        return new Content(base, level.overlay(), level.map(), sizeBytes);
    }

    /** Ends start-up, and returns the overlay files that nothing has retained. */
    public List<Path> finishLoading() throws IOException {
        List<Path> unused = new ArrayList<>();
        for (String name : folder.names()) {
            Level level = loaded.get(name);
            if (level == null || level.overlay() == null || !level.overlay().isRetained()) {
                unused.add(folder.path(name));
            }
        }
        loaded.clear();
        return unused;
    }

    /** Puts a new, empty overlay on top of {@code beneath}, which must not change again. Its content is retained. */
    public OverlayWriter create(Content beneath) throws IOException {
        Path path = folder.path(Folder.uniqueName());
        int blocks = (int) Math.ceilDiv(beneath.sizeBytes(), Overlay.BLOCK_BYTES);
        OverlayHeader header = new OverlayHeader(beneath.topName(), bootId, blocks, 0);
        try (OpenFile file = new OpenFile(path, CREATE_NEW, WRITE)) {
            file.write(0, header.encode());
            // An empty first record gives the file its length, so that a truncated file is never taken for a new one.
            file.write(header.recordOffset(0), new LogRecord(0, 0, false).encode());
        } catch (IOException e) {
            Files.deleteIfExists(path);
            throw e;
        }
        OverlayWriter writer = new OverlayWriter(beneath, new Overlay(files, path, beneath.top(), header, 1));
        writer.content().retain();
        return writer;
    }

    /** Makes every overlay of {@code content} durable. Those beneath the top are synced only once. */
    public void sync(Content content) throws IOException {
        List<Overlay> unanchored = new ArrayList<>();
        for (Overlay overlay = content.top(); overlay != null; overlay = overlay.parent()) {
            overlay.sync();
            if (overlay.isAnchored()) {
                break;
            }
            unanchored.add(overlay);
        }
        if (!unanchored.isEmpty()) {
            folder.sync();
            unanchored.forEach(Overlay::markAnchored);
        }
    }

    private static OverlayHeader readHeader(Path path) throws IOException {
        try (OpenFile file = new OpenFile(path, READ)) {
            return OverlayHeader.decode(path, file.read(0, OverlayHeader.MAX_BYTES));
        }
    }

    private Level replay(Path path, OverlayHeader header, Level beneath) throws IOException {
        try (OpenFile file = new OpenFile(path, READ)) {
            long present = (file.sizeBytes() - header.recordOffset(0)) / LogRecord.BYTES;
            if (present < Math.max(1, header.durableRecords())) {
                throw new IOException(path + " is cut short: part of its log is missing");
            }
            long trusted = header.bootId().equals(bootId) ? present : header.durableRecords();
            Overlay overlay = new Overlay(files, path, beneath.overlay(), header, trusted);
            BlockMap map = beneath.map();
            for (long index = 0; index < trusted; index += RECORDS_PER_READ) {
                int count = (int) Math.min(RECORDS_PER_READ, trusted - index);
                ByteBuffer log = file.read(header.recordOffset(index), count * LogRecord.BYTES);
                while (log.hasRemaining()) {
                    map = LogRecord.get(path, log).applyTo(map, overlay);
                }
            }
            return new Level(overlay, map);
        }
    }
}
