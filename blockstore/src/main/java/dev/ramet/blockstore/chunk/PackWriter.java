package dev.ramet.blockstore.chunk;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.file.FilePool;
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
    static final int FULL_BYTES = 64 << 20;

    private final FilePool files;
    private final String scope;
    private final Path draft;
    private final Path path;
    private final OpenFile file;
    private final List<PackIndex.Entry> entries = new ArrayList<>();
    private int writtenBytes;

    PackWriter(Folder folder, FilePool files, String scope) throws IOException {
        this.files = files;
        this.scope = scope;
        this.draft = folder.newDraftPath();
        this.path = folder.path(Folder.uniqueName());
        this.file = new OpenFile(draft, CREATE_NEW, WRITE);
    }

    void add(ChunkId id, ByteBuffer stored, int contentBytes) throws IOException {
        PackIndex.Entry entry = new PackIndex.Entry(id, writtenBytes, stored.remaining(), contentBytes);
        file.write(writtenBytes, stored);
        entries.add(entry);
        writtenBytes += entry.storedBytes();
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    boolean isFull() {
        return entries.size() == PackIndex.MAX_CHUNKS || writtenBytes >= FULL_BYTES;
    }

    /** The pack is pinned once, and not synced. */
    Pack finish() throws IOException {
        ByteBuffer tail = PackIndex.encodeTail(scope, entries);
        file.write(writtenBytes, tail.duplicate());
        Pack pack = Pack.written(files, path, PackIndex.decode(path, tail), file.sizeBytes());
        Files.move(draft, path, ATOMIC_MOVE);
        return pack;
    }

    @Override
    public void close() throws IOException {
        try (file) {
            Files.deleteIfExists(draft);
        }
    }
}
