package dev.ramet.pager.layer;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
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

    private LayerWriter() {}

    public static void copy(BlockSource memory, PageSet pages, Path layerFile) throws IOException {
        Queue<PageRun> pieces = cut(pages);
        try (FileChannel layer = FileChannel.open(layerFile, CREATE, WRITE);
                ExecutorService threads = Executors.newFixedThreadPool(THREADS)) {
            Callable<Void> worker = () -> {
                drain(pieces, memory, layer);
                return null;
            };
            List<Future<Void>> workers = new ArrayList<>();
            for (int count = 0; count < THREADS; count++) {
                workers.add(threads.submit(worker));
            }
            for (Future<Void> started : workers) {
                started.get();
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException("cannot write " + layerFile, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted while writing " + layerFile, e);
        }
    }

    private static Queue<PageRun> cut(PageSet pages) {
        Queue<PageRun> pieces = new ConcurrentLinkedQueue<>();
        for (PageRun run : pages.runs()) {
            for (long start = run.start(); start < run.end(); start += PIECE_PAGES) {
                pieces.add(new PageRun(start, Math.min(start + PIECE_PAGES, run.end())));
            }
        }
        return pieces;
    }

    private static void drain(Queue<PageRun> pieces, BlockSource memory, FileChannel layer) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            ByteBuffer buffer =
                    arena.allocate((long) PIECE_PAGES * PageRun.PAGE_BYTES).asByteBuffer();
            for (PageRun piece = pieces.poll(); piece != null; piece = pieces.poll()) {
                memory.read(piece.offsetBytes(), buffer.clear().limit((int) piece.lengthBytes()));
                buffer.flip();
                while (buffer.hasRemaining()) {
                    layer.write(buffer, piece.offsetBytes() + buffer.position());
                }
            }
        }
    }
}
