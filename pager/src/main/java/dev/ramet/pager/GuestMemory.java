package dev.ramet.pager;

import dev.ramet.pager.fault.FaultServer;
import dev.ramet.pager.layer.DiffFile;
import dev.ramet.pager.layer.LayerDraft;
import dev.ramet.pager.layer.LayerFile;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layer.Room;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.SyscallException;
import dev.ramet.pager.linux.Userfaultfd;
import dev.ramet.pager.process.DirtyPages;
import dev.ramet.pager.process.MappedLayers;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.MappingPlan;
import dev.ramet.pager.remap.PlanFile;
import dev.ramet.pager.remap.RamInterceptor;
import dev.ramet.pager.remap.Remapper;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One VM's memory: a stack of layers, mapped privately into its VMM.
 *
 * <p>Every page that the VMM has not copied equals the stack's. Each step of a capture keeps that true, so one that
 * fails or is killed leaves at worst some pages to be copied again. A page that the VMM maps is absent from its layer
 * only while a fault on it would be served.
 */
public final class GuestMemory {
    private static final Logger LOG = LoggerFactory.getLogger(GuestMemory.class);

    /**
     * Where the guest's pages are.
     *
     * @param sharedBytes what the guest reads from layers
     * @param privateBytes what it has written since they were mapped
     * @param absentBytes the part of {@code sharedBytes} that only the store holds
     */
    public record Usage(long sharedBytes, long privateBytes, long absentBytes) {}

    /** Has a VMM write the pages that it knows to be dirty, each at its offset, to a file that exists. */
    public interface DiffWriter {
        void write(Path fileInVmm) throws IOException;
    }

    private interface Filler {
        /** Returns the pages that the layer is to stand for. */
        PageSet fill() throws IOException;
    }

    private final VmmRam ram;
    private final LayerStack stack;
    private final Path stackInVmm;
    private final Remapper remapper;
    private volatile Optional<FaultServer> faults = Optional.empty();
    private @Nullable LayerDraft draft;

    /** @param stackInVmm the stack's directory as the jailed VMM sees it */
    public GuestMemory(VmmRam ram, LayerStack stack, Path stackInVmm, Remapper remapper) throws IOException {
        if (ram.sizeBytes() != stack.map().whole().lengthBytes()) {
            throw new IllegalArgumentException("the VMM has %d bytes of guest memory, but the layers are for %d"
                    .formatted(ram.sizeBytes(), stack.map().whole().lengthBytes()));
        }
        this.ram = ram;
        this.stack = stack;
        this.stackInVmm = stackInVmm;
        this.remapper = remapper;
        if (stack.isInherited()) {
            // The last owner may have died between a push and its remap, or between that and the watch.
            Map<LayerId, PageSet> mapped = MappedLayers.of(ram);
            stack.keepMapped(mapped);
            faults = FaultServer.start(ram, stack);
            watch(mapped.values().stream().reduce(PageSet.EMPTY, PageSet::plus));
            if (faults.isPresent()) {
                faults.get().wakeAll();
            }
        }
    }

    public VmmRam ram() {
        return ram;
    }

    public LayerStack stack() {
        return stack;
    }

    /** Maps the stack in place of the regions that a VMM is about to create. See {@link RamInterceptor#intercept}. */
    public static GuestMemory mapAtStart(
            long pid, List<PageRun> expected, Runnable trigger, LayerStack stack, Path stackInVmm, Remapper remapper)
            throws IOException {
        CompletableFuture<GuestMemory> mapped = new CompletableFuture<>();
        RamInterceptor.intercept(pid, expected, trigger, (regions, whileStopped) -> {
            GuestMemory memory = new GuestMemory(new VmmRam(pid, regions), stack, stackInVmm, remapper);
            memory.mapStack(whileStopped);
            mapped.complete(memory);
        });
        return mapped.join();
    }

    /** Replaces all guest memory in a VMM that has not used it yet. */
    public void mapStack() throws IOException {
        mapStack(remapper);
    }

    private void mapStack(Remapper with) throws IOException {
        MappingPlan plan = new MappingPlan(ram.regions());
        plan.clear();
        plan.map(stack.map().extents(), stackInVmm);
        if (faults.isEmpty() && Userfaultfd.own().isPresent()) {
            plan.tryToCreateUserfaultfd();
        }
        carryOut(plan, with);
        if (faults.isEmpty()) {
            faults = FaultServer.start(ram, stack);
        }
        watch(stack.map().written());
        stack.markRemapped();
    }

    /**
     * Moves a paused guest's dirty pages to a new layer, and maps the VMM onto it, which frees its private copies.
     * Saving device state writes guest memory, so that comes first.
     */
    public void capture(Room room) throws IOException {
        PageSet dirty = DirtyPages.of(ram);
        PageSet pages = widen(dirty);
        LayerDraft ready = draft;
        draft = null;
        if (ready == null) {
            copyInto(LayerId.random(), pages, dirty, room);
            return;
        }
        push(ready.layer(), () -> {
            PageSet rest = pages.minus(ready.allocated());
            stack.pinUntilRemapped(pages.minus(dirty), room);
            room.claim(rest.lengthBytes());
            ready.copy(ram, pages.intersect(ready.allocated()));
            LayerWriter.copy(ram, rest, stack.file(ready.layer()));
            return pages;
        });
    }

    /**
     * Shortens the next {@link #capture(Room)}, by allocating its layer while the guest still runs. The result is to be
     * closed once the guest runs again, whether or not the capture came about.
     */
    public Closeable prepareCapture(Room room) throws IOException {
        PageSet dirty = DirtyPages.of(ram);
        room.claim(dirty.lengthBytes());
        LayerDraft ready;
        try {
            ready = LayerDraft.allocate(stack, dirty);
        } catch (IOException e) {
            // Linux before 5.14 cannot do it. Any other cause fails the capture too, which then names it.
            LOG.debug("Cannot allocate a layer ahead: {}", e.getMessage());
            stack.dropUnseenLayers();
            return () -> {};
        }
        draft = ready;
        return () -> {
            draft = null;
            ready.close();
            stack.dropUnseenLayers();
        };
    }

    /** As {@link #capture(Room)}, a slice at a time. Each needs room only until the next is claimed. */
    public void captureInSlices(long sliceBytes, Room room) throws IOException {
        LayerId layer = LayerId.random();
        PageSet dirty = DirtyPages.of(ram);
        // The first remap also covers what an earlier one left, and must find no dirty page there.
        PageSet first = dirty.intersect(stack.pagesToRemap());
        PageSet rest = widen(dirty).minus(first);
        if (!first.isEmpty()) {
            copyInto(layer, first, dirty, room);
        }
        for (PageSet slice : rest.slices(sliceBytes / PageRun.PAGE_BYTES, PageRun.CHUNK_PAGES)) {
            copyInto(layer, slice, dirty, room);
        }
    }

    /**
     * As {@link #capture(Room)}, with the VMM's own diff as the layer. What the diff lacks is copied in: the gaps that
     * the extent budget fills, and the pages of an earlier diff that was discarded, which the VMM now takes for clean.
     */
    public void capture(Room room, DiffWriter vmm) throws IOException {
        LayerId layer = LayerId.random();
        push(layer, () -> {
            room.claim(widen(DirtyPages.of(ram)).lengthBytes());
            DiffFile.lend(stack.file(layer));
            vmm.write(stackInVmm.resolve(layer.fileName()));
            PageSet written = DiffFile.takeBack(stack.file(layer));
            PageSet dirty = DirtyPages.of(ram);
            PageSet pages = widen(dirty);
            stack.pinUntilRemapped(pages.minus(dirty), room);
            LayerWriter.copy(ram, pages.minus(written), stack.file(layer));
            try (LayerFile file = LayerFile.open(stack.file(layer))) {
                file.punch(written.minus(pages));
            }
            return pages;
        });
    }

    public Usage usage() throws IOException {
        PageSet dirty = DirtyPages.of(ram);
        return new Usage(
                stack.map().written().minus(dirty).lengthBytes(),
                dirty.lengthBytes(),
                stack.residency().absent().minus(dirty).lengthBytes());
    }

    /** Whether its pages can be absent. */
    public boolean servesFaults() {
        return faults.isPresent();
    }

    /** Whether the guest is held up by a page that is being read, which takes long if the bucket is slow. */
    public boolean isAwaitingPage() {
        return faults.filter(FaultServer::isServing).isPresent();
    }

    /** Whether the bucket has failed to give the page that the guest is waiting for. */
    public boolean isWaitingForBucket() {
        return faults.filter(FaultServer::isWaitingForBucket).isPresent();
    }

    /** The time since a fault last kept the guest waiting for long, which is zero while one does. */
    public Optional<Duration> slowFaultAge() {
        return faults.flatMap(FaultServer::slowFaultAge);
    }

    /** How many faults this process has served. */
    public long faultCount() {
        return faults.map(FaultServer::faults).orElse(0L);
    }

    /** The pages that the first of those needed. */
    public PageSet faultedPages() {
        return faults.map(FaultServer::touched).orElse(PageSet.EMPTY);
    }

    private PageSet widen(PageSet dirty) {
        MemoryMap below = stack.map();
        return ExtentBudget.DEFAULT.widen(below, LayerBudget.DEFAULT.widen(below, dirty));
    }

    private void copyInto(LayerId layer, PageSet pages, PageSet dirty, Room room) throws IOException {
        push(layer, () -> {
            // Until the remap the VMM reads these from layers that its map has left, where no fault could be served.
            stack.pinUntilRemapped(pages.minus(dirty), room);
            room.claim(pages.lengthBytes());
            LayerWriter.copy(ram, pages, stack.file(layer));
            return pages;
        });
    }

    private void push(LayerId layer, Filler filler) throws IOException {
        try {
            stack.push(layer, filler.fill());
        } catch (IOException e) {
            if (stack.pagesToRemap().isEmpty()) {
                stack.markRemapped();
            }
            stack.dropUnseenLayers();
            throw e;
        }
        PageSet pages = stack.pagesToRemap();
        stack.pinUntilRemapped(pages, _ -> {});
        MappingPlan plan = new MappingPlan(ram.regions());
        plan.map(stack.map().extentsOn(pages), stackInVmm);
        carryOut(plan, remapper);
        watch(pages);
        stack.markRemapped();
    }

    private void watch(PageSet mapped) throws IOException {
        try {
            if (faults.isPresent()) {
                faults.get().watch(mapped);
                return;
            }
        } catch (SyscallException e) {
            LOG.warn("The memory of process {} cannot be spilled: {}", ram.pid(), e.getMessage());
            faults = Optional.empty();
        }
        stack.pin(_ -> {});
    }

    private void carryOut(MappingPlan plan, Remapper with) throws IOException {
        try (PlanFile file = PlanFile.in(stack.directory(), stackInVmm)) {
            file.write(plan);
            with.launch(ram.pid(), file);
            file.awaitOutcome(ram.pid(), plan);
        }
    }
}
