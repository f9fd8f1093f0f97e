package dev.ramet.hostd.insight;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.rpc.Replies;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import dev.ramet.hostd.snapshot.Snapshots;
import dev.ramet.pager.PageStates;
import dev.ramet.proto.host.InsightGrpc;
import dev.ramet.proto.host.MapMemoryRequest;
import dev.ramet.proto.host.MapMemoryResponse;
import dev.ramet.proto.host.MeasureSavingsRequest;
import dev.ramet.proto.host.MeasureSavingsResponse;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The service of insight.proto. */
public final class InsightService extends InsightGrpc.InsightImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(InsightService.class);
    private static final int MAX_CELLS = 16_384;

    /** Measuring costs more with every VM and snapshot, and gets no more than this share of the time. */
    private static final int MEASURING_TIME_DIVISOR = 20;

    private final Sandboxes sandboxes;
    private final Snapshots snapshots;
    private final StorageTally storage;
    private MeasureSavingsResponse savings = MeasureSavingsResponse.getDefaultInstance();
    private long restedAtNanos = System.nanoTime();

    public InsightService(Sandboxes sandboxes, Snapshots snapshots, BlockStore blocks) {
        this.sandboxes = sandboxes;
        this.snapshots = snapshots;
        this.storage = new StorageTally(blocks);
    }

    @Override
    public void mapMemory(MapMemoryRequest request, StreamObserver<MapMemoryResponse> reply) {
        Replies.answer(reply, "map the memory of sandbox " + request.getSandboxId(), () -> {
            if (request.getMaxCells() < 1 || request.getMaxCells() > MAX_CELLS) {
                throw new HostException(HostException.Kind.INVALID, "max_cells must be from 1 to " + MAX_CELLS);
            }
            return Cells.of(
                    PageStates.of(sandboxes
                            .machine(request.getSandboxId())
                            .footprint()
                            .memory()),
                    request.getMaxCells());
        });
    }

    @Override
    public void measureSavings(MeasureSavingsRequest request, StreamObserver<MeasureSavingsResponse> reply) {
        Replies.answer(reply, "measure what sharing saves", this::recentSavings);
    }

    private synchronized MeasureSavingsResponse recentSavings() throws IOException {
        long startNanos = System.nanoTime();
        if (startNanos - restedAtNanos >= 0) {
            savings = measure();
            restedAtNanos = startNanos + MEASURING_TIME_DIVISOR * (System.nanoTime() - startNanos);
        }
        return savings;
    }

    private MeasureSavingsResponse measure() throws IOException {
        MemoryTally memory = new MemoryTally();
        sandboxes.statuses().forEach((id, status) -> {
            if (status instanceof Status.Live live) {
                try {
                    memory.add(PageStates.of(live.machine().footprint().memory()));
                } catch (IOException e) {
                    LOG.debug("Left out {}, which has probably just ended: {}", id, e.getMessage());
                }
            }
        });
        SequencedMap<String, List<String>> images = new LinkedHashMap<>();
        snapshots.oldestFirst().forEach(snapshot -> images.put(snapshot.snapshotId(), snapshot.imageIds()));
        StorageTally.Totals stored = storage.measure(images);
        return MeasureSavingsResponse.newBuilder()
                .setMemoryUnsharedBytes(memory.unsharedBytes())
                .setMemoryActualBytes(memory.actualBytes())
                .setStorageUnsharedBytes(stored.unsharedBytes())
                .setStorageActualBytes(stored.actualBytes())
                .build();
    }
}
