package dev.ramet.pager;

import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.process.DirtyPages;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.MappingPlan;
import dev.ramet.pager.remap.Remapper;
import java.io.IOException;
import java.nio.file.Path;

/**
 * One VM's memory: a stack of layers, mapped privately into its VMM.
 *
 * <p>Every page that the VMM has not copied equals the stack's. Each step of a capture keeps that true, so one that
 * fails or is killed leaves at worst some pages to be copied again.
 */
public final class GuestMemory {
    /** Bytes that the guest reads from layers, and bytes that it has written since they were mapped. */
    public record Usage(long sharedBytes, long privateBytes) {}

    private final VmmRam ram;
    private final LayerStack stack;
    private final Path stackInVmm;

    /** {@code stackInVmm} is the stack's directory as the jailed VMM sees it. */
    public GuestMemory(VmmRam ram, LayerStack stack, Path stackInVmm) {
        if (ram.sizeBytes() != stack.map().whole().lengthBytes()) {
            throw new IllegalArgumentException("the VMM has %d bytes of guest memory, but the layers are for %d"
                    .formatted(ram.sizeBytes(), stack.map().whole().lengthBytes()));
        }
        this.ram = ram;
        this.stack = stack;
        this.stackInVmm = stackInVmm;
    }

    public VmmRam ram() {
        return ram;
    }

    public LayerStack stack() {
        return stack;
    }

    /** Replaces all guest memory in a VMM that has not run its guest yet. */
    public void mapStack() throws IOException {
        MappingPlan plan = new MappingPlan(ram.regions());
        plan.clear();
        plan.map(stack.map().extents(), stackInVmm);
        Remapper.run(ram.pid(), plan, stack.directory(), stackInVmm);
    }

    /**
     * Moves a paused guest's dirty pages to a new layer, and maps the VMM onto it, which frees its private copies.
     * Saving device state writes guest memory, so that comes first.
     *
     * @param roomBytes how large the layer may be: until the remap, the host holds its pages twice
     */
    public void capture(long roomBytes) throws IOException {
        PageSet pages = ExtentBudget.DEFAULT.widen(stack.map(), DirtyPages.of(ram));
        if (pages.lengthBytes() > roomBytes) {
            throw new NoRoomException(pages.lengthBytes(), roomBytes);
        }
        LayerId layer = LayerId.random();
        try {
            LayerWriter.copy(ram, pages, stack.file(layer));
            stack.push(layer, pages);
        } catch (IOException e) {
            stack.dropUnseenLayers();
            throw e;
        }
        MappingPlan plan = new MappingPlan(ram.regions());
        plan.map(
                stack.map().extents().stream()
                        .filter(extent -> extent.layer().equals(layer))
                        .toList(),
                stackInVmm);
        Remapper.run(ram.pid(), plan, stack.directory(), stackInVmm);
    }

    public Usage usage() throws IOException {
        PageSet dirty = DirtyPages.of(ram);
        return new Usage(stack.map().written().minus(dirty).lengthBytes(), dirty.lengthBytes());
    }
}
