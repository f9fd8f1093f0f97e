package dev.ramet.blockstore.chunk;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.OpenFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Writes one pack. Closing it unfinished leaves nothing behind. */
final class PackWriter implements Closeable {
    private final Folder folder;
    private final Path draft;
    private final Path path;
    private final OpenFile file;
    private final ChunkCodec codec = new ChunkCodec();
    private final List<Pack.Entry> entries = new ArrayList<>();
    private int writtenBytes;

    PackWriter(Folder folder) throws IOException {
        this.folder = folder;
        this.draft = folder.newDraftPath();
        this.path = folder.path(Folder.uniqueName());
        this.file = new OpenFile(draft, CREATE_NEW, WRITE);
    }

    void add(ChunkId id, byte[] content) throws IOException {
        ByteBuffer stored = codec.encode(content);
        Pack.Entry entry = new Pack.Entry(id, path, writtenBytes, stored.remaining());
        file.write(writtenBytes, stored);
        entries.add(entry);
        writtenBytes += entry.storedBytes();
    }

    boolean isFull() {
        return entries.size() == Pack.MAX_CHUNKS;
    }

    /** The pack is durable on return, so any import may rely on it. */
    Pack finish() throws IOException {
        Pack pack = new Pack(path, List.copyOf(entries));
        file.write(writtenBytes, pack.encodeTail());
        file.syncData();
        Files.move(draft, path, ATOMIC_MOVE);
        folder.sync();
        return pack;
    }

    @Override
    public void close() throws IOException {
        try (file) {
            Files.deleteIfExists(draft);
        }
    }
}
