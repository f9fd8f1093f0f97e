package dev.ramet.pager.layer;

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

    private LayerWriter() {}

    /** From memory that has each page at its guest offset. */
    public static void copy(BlockSource memory, PageSet pages, Path layerFile) throws IOException {
        Queue<List<Placement>> pieces = new ConcurrentLinkedQueue<>();
        for (PageRun run : pages.runs()) {
            new Placement(run, run.start()).cutAt(PIECE_PAGES).forEach(piece -> pieces.add(List.of(piece)));
        }
        write(memory, pieces, layerFile);
    }

    /** From an image that decodes a chunk for any read of it, so each is read once. The placements ascend in it. */
    public static void unpack(BlockSource image, List<Placement> placements, int chunkPages, Path layerFile)
            throws IOException {
        List<List<Placement>> pieces = new ArrayList<>();
        long lastChunk = -1;
        for (Placement placement : placements) {
            for (Placement part : placement.cutAt(chunkPages)) {
                if (part.sourcePage() / chunkPages != lastChunk) {
                    lastChunk = part.sourcePage() / chunkPages;
                    pieces.add(new ArrayList<>());
                }
                pieces.getLast().add(part);
            }
        }
        write(image, new ConcurrentLinkedQueue<>(pieces), layerFile);
    }

    private static void write(BlockSource source, Queue<List<Placement>> pieces, Path layerFile) throws IOException {
        try (FileChannel layer = FileChannel.open(layerFile, CREATE, WRITE);
                ExecutorService threads = Executors.newFixedThreadPool(THREADS)) {
            Callable<Void> worker = () -> {
                try {
                    drain(pieces, source, layer);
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
            throw e.getCause() instanceof IOException cause ? cause : new IOException("cannot write " + layerFile, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted while writing " + layerFile, e);
        }
    }

    private static void drain(Queue<List<Placement>> pieces, BlockSource source, FileChannel layer) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            ByteBuffer buffer = arena.allocate((long) PIECE_PAGES * PAGE_BYTES).asByteBuffer();
            for (List<Placement> piece = pieces.poll(); piece != null; piece = pieces.poll()) {
                long first = piece.getFirst().sourcePage();
                int length = (int) (piece.getLast().sourceEnd() - first) * PAGE_BYTES;
                source.read(first * PAGE_BYTES, buffer.clear().limit(length));
                for (Placement part : piece) {
                    PageRun run = part.run();
                    ByteBuffer bytes =
                            buffer.slice((int) (part.sourcePage() - first) * PAGE_BYTES, (int) run.lengthBytes());
                    while (bytes.hasRemaining()) {
                        layer.write(bytes, run.offsetBytes() + bytes.position());
                    }
                }
            }
        }
    }
}
