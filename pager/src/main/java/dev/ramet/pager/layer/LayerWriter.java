package dev.ramet.pager.layer;

import static dev.ramet.pager.layout.PageRun.CHUNK_PAGES;
import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.layout.Placement;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Copies pages into a layer's file. A buffer and pwrite beat a mapping, which would fault once per page. */
public final class LayerWriter {
    /** Small enough to stay in the processor's cache between the read and the write. */
    private static final int PIECE_PAGES = 64;

    /** Writes to one tmpfs file take turns, so a second thread hides the reads and a third would only wait. */
    private static final int THREADS = 2;

    /** A fault is served sooner than a thread starts. */
    private static final int MOST_PIECES_FOR_ONE_THREAD = 16;

    private LayerWriter() {}

    /** From memory that has each page at its guest offset, to pages of a file that no VMM maps. */
    public static void copy(BlockSource memory, PageSet pages, Path layerFile) throws IOException {
        try (FileChannel layer = FileChannel.open(layerFile, CREATE, WRITE)) {
            copy(memory, pages, (offsetBytes, bytes) -> {
                while (bytes.hasRemaining()) {
                    layer.write(bytes, offsetBytes + bytes.position());
                }
            });
        }
    }

    public static void copy(BlockSource memory, PageSet pages, PageSink sink) throws IOException {
        List<List<Placement>> pieces = new ArrayList<>();
        for (PageRun run : pages.runs()) {
            new Placement(run, run.start()).cutAt(PIECE_PAGES).forEach(piece -> pieces.add(List.of(piece)));
        }
        write(memory, pieces, PIECE_PAGES, sink);
    }

    /** From an image that decodes a chunk for any read of it, so each is read once. The placements ascend in it. */
    public static void unpack(BlockSource image, List<Placement> placements, PageSink sink) throws IOException {
        List<List<Placement>> pieces = new ArrayList<>();
        long lastChunk = -1;
        for (Placement placement : placements) {
            for (Placement part : placement.cutAt(CHUNK_PAGES)) {
                if (part.sourcePage() / CHUNK_PAGES != lastChunk) {
                    lastChunk = part.sourcePage() / CHUNK_PAGES;
                    pieces.add(new ArrayList<>());
                }
                pieces.getLast().add(part);
            }
        }
        write(image, pieces, CHUNK_PAGES, sink);
    }

    private static void write(BlockSource source, List<List<Placement>> all, int piecePages, PageSink sink)
            throws IOException {
        Queue<List<Placement>> pieces = new ConcurrentLinkedQueue<>(all);
        if (all.size() <= MOST_PIECES_FOR_ONE_THREAD) {
            drain(pieces, piecePages, source, sink);
            return;
        }
        try (ExecutorService threads = Executors.newFixedThreadPool(THREADS)) {
            Callable<Void> worker = () -> {
                try {
                    drain(pieces, piecePages, source, sink);
                    return null;
                } finally {
                    // After a failure, this stops the other thread too.
                    pieces.clear();
                }
            };
            List<Future<Void>> workers = new ArrayList<>();
            for (int count = 0; count < THREADS; count++) {
                workers.add(threads.submit(worker));
            }
            for (Future<Void> started : workers) {
                started.get();
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException("cannot copy a layer's pages", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted while copying a layer's pages", e);
        }
    }

    private static void drain(Queue<List<Placement>> pieces, int piecePages, BlockSource source, PageSink sink)
            throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            ByteBuffer buffer =
                    arena.allocate((long) piecePages * PAGE_BYTES, PAGE_BYTES).asByteBuffer();
            for (List<Placement> piece = pieces.poll(); piece != null; piece = pieces.poll()) {
                long first = piece.getFirst().sourcePage();
                int length = (int) (piece.getLast().sourceEnd() - first) * PAGE_BYTES;
                source.read(first * PAGE_BYTES, buffer.clear().limit(length));
                for (Placement part : piece) {
                    PageRun run = part.run();
                    sink.write(run.offsetBytes(), buffer.slice((int) (part.sourcePage() - first) * PAGE_BYTES, (int)
                            run.lengthBytes()));
                }
            }
        }
    }
}
