package dev.ramet.pager;

import dev.ramet.pager.layer.DiffFile;
import dev.ramet.pager.layer.LayerFile;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.process.DirtyPages;
import dev.ramet.pager.process.MappedLayers;
import dev.ramet.pager.process.RamRegion;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.MappingPlan;
import dev.ramet.pager.remap.PlanFile;
import dev.ramet.pager.remap.RamInterceptor;
import dev.ramet.pager.remap.Remapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * One VM's memory: a stack of layers, mapped privately into its VMM.
 *
 * <p>Every page that the VMM has not copied equals the stack's. Each step of a capture keeps that true, so one that
 * fails or is killed leaves at worst some pages to be copied again.
 */
public final class GuestMemory {
    /** Bytes that the guest reads from layers, and bytes that it has written since they were mapped. */
    public record Usage(long sharedBytes, long privateBytes) {}

    /** Has a VMM write the pages that it knows to be dirty, each at its offset, to a file that exists. */
    public interface DiffWriter {
        void write(Path fileInVmm) throws IOException;
    }

    private interface Filler {
        /** Returns the pages that the layer is to stand for. */
        PageSet fill(LayerId layer) throws IOException;
    }

    private final VmmRam ram;
    private final LayerStack stack;
    private final Path stackInVmm;
    private final Remapper remapper;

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
            // The last owner may have died between a push and its remap.
            stack.keepMapped(MappedLayers.of(ram));
        }
    }

    public VmmRam ram() {
        return ram;
    }

    public LayerStack stack() {
        return stack;
    }

    /** Maps the stack in place of the regions that a VMM is about to create. See {@link RamInterceptor#intercept}. */
    public static VmmRam mapAtStart(
            long pid, List<PageRun> expected, Runnable trigger, LayerStack stack, Path stackInVmm) throws IOException {
        List<RamRegion> regions = new ArrayList<>();
        try (PlanFile file = PlanFile.in(stack.directory(), stackInVmm)) {
            RamInterceptor.intercept(pid, expected, trigger, file, found -> {
                regions.addAll(found);
                file.write(wholeStack(regions, stack, stackInVmm));
            });
            file.awaitOutcome(pid, wholeStack(regions, stack, stackInVmm));
        }
        return new VmmRam(pid, regions);
    }

    /** Replaces all guest memory in a VMM that has not used it yet. */
    public void mapStack() throws IOException {
        carryOut(wholeStack(ram.regions(), stack, stackInVmm));
        stack.markRemapped();
    }

    /**
     * Moves a paused guest's dirty pages to a new layer, and maps the VMM onto it, which frees its private copies.
     * Saving device state writes guest memory, so that comes first.
     */
    public void capture(Room room) throws IOException {
        addLayer(layer -> {
            PageSet pages = pagesForLayer();
            room.claim(pages.lengthBytes());
            LayerWriter.copy(ram, pages, stack.file(layer));
            return pages;
        });
    }

    /**
     * As {@link #capture(Room)}, with the VMM's own diff as the layer. What the diff lacks is copied in: the gaps that
     * the extent budget fills, and the pages of an earlier diff that was discarded, which the VMM now takes for clean.
     */
    public void capture(Room room, DiffWriter vmm) throws IOException {
        addLayer(layer -> {
            room.claim(pagesForLayer().lengthBytes());
            DiffFile.lend(stack.file(layer));
            vmm.write(stackInVmm.resolve(layer.fileName()));
            PageSet written = DiffFile.takeBack(stack.file(layer));
            PageSet pages = pagesForLayer();
            LayerWriter.copy(ram, pages.minus(written), stack.file(layer));
            try (LayerFile file = LayerFile.open(stack.file(layer))) {
                file.punch(written.minus(pages));
            }
            return pages;
        });
    }

    public Usage usage() throws IOException {
        PageSet dirty = DirtyPages.of(ram);
        return new Usage(stack.map().written().minus(dirty).lengthBytes(), dirty.lengthBytes());
    }

    private PageSet pagesForLayer() throws IOException {
        MemoryMap below = stack.map();
        return ExtentBudget.DEFAULT.widen(below, LayerBudget.DEFAULT.widen(below, DirtyPages.of(ram)));
    }

    private void addLayer(Filler filler) throws IOException {
        LayerId layer = LayerId.random();
        try {
            stack.push(layer, filler.fill(layer));
        } catch (IOException e) {
            stack.dropUnseenLayers();
            throw e;
        }
        MappingPlan plan = new MappingPlan(ram.regions());
        plan.map(stack.map().extentsOn(stack.pagesToRemap()), stackInVmm);
        carryOut(plan);
        stack.markRemapped();
    }

    private static MappingPlan wholeStack(List<RamRegion> regions, LayerStack stack, Path stackInVmm) {
        MappingPlan plan = new MappingPlan(regions);
        plan.clear();
        plan.map(stack.map().extents(), stackInVmm);
        return plan;
    }

    private void carryOut(MappingPlan plan) throws IOException {
        try (PlanFile file = PlanFile.in(stack.directory(), stackInVmm)) {
            file.write(plan);
            remapper.launch(ram.pid(), file);
            file.awaitOutcome(ram.pid(), plan);
        }
    }
}
