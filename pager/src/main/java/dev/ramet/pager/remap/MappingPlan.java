package dev.ramet.pager.remap;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.pager.layout.Extent;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import dev.ramet.pager.linux.Userfaultfd;
import dev.ramet.pager.process.RamRegion;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The system calls that a VMM is to make, in the form that the stub reads: two words for the outcome (the offset of
 * the step at which it stopped, and that step's error), the steps, an end mark, and then the paths.
 */
public final class MappingPlan {
    static final int OUTCOME_BYTES = 2 * Long.BYTES;

    private static final int STEP_WORDS = 6;
    private static final int STEP_BYTES = STEP_WORDS * Long.BYTES;
    private static final long END_MARK = -1;
    private static final long READ_WRITE = 0x3;
    private static final long PRIVATE_FIXED_NORESERVE = 0x2 | 0x10 | 0x4000;
    private static final long ANONYMOUS = 0x20;
    private static final long MADV_NOHUGEPAGE = 15;

    /** The stub supplies the descriptor of an mmap or an ioctl, so a step has the other arguments. */
    private record Step(Syscall call, long first, long second, long third, long fourth, long fileOffset) {}

    private final List<RamRegion> regions;
    private final List<Step> steps = new ArrayList<>();
    private final ByteArrayOutputStream paths = new ByteArrayOutputStream();
    private int firstOptionalStep = Integer.MAX_VALUE;

    public MappingPlan(List<RamRegion> regions) {
        this.regions = regions;
    }

    /** Makes all guest memory anonymous zeros. Touching a hole in a mapped layer would allocate a page in that file. */
    public void clear() {
        for (RamRegion region : regions) {
            long length = region.run().lengthBytes();
            steps.add(new Step(
                    Syscall.MMAP, region.address(), length, READ_WRITE, PRIVATE_FIXED_NORESERVE | ANONYMOUS, 0));
            // One written byte in a huge page would make 2 MiB dirty.
            steps.add(new Step(Syscall.MADVISE, region.address(), length, MADV_NOHUGEPAGE, 0, 0));
        }
    }

    /** Maps the extents that have a layer, privately, from a directory named as the VMM sees it. */
    public void map(List<Extent> extents, Path layerDirectory) {
        Map<LayerId, List<PageRun>> runsByLayer = new LinkedHashMap<>();
        for (Extent extent : extents) {
            runsByLayer.computeIfAbsent(extent.layer(), _ -> new ArrayList<>()).add(extent.run());
        }
        runsByLayer.remove(LayerId.ZEROS);
        runsByLayer.forEach((layer, runs) -> {
            open(layerDirectory.resolve(layer.fileName()));
            runs.forEach(this::mapOpenLayer);
        });
    }

    /** Ends the plan with making a userfaultfd, which the VMM then keeps. The plan succeeds even if this fails. */
    public void tryToCreateUserfaultfd() {
        firstOptionalStep = steps.size();
        open(Userfaultfd.DEVICE);
        steps.add(new Step(Syscall.IOCTL, 0, Userfaultfd.IOC_NEW, Userfaultfd.FLAGS, 0, 0));
    }

    private void open(Path file) {
        steps.add(new Step(Syscall.OPEN, paths.size(), Descriptor.O_RDONLY | Descriptor.O_CLOEXEC, 0, 0, 0));
        paths.writeBytes((file + "\0").getBytes(UTF_8));
    }

    private void mapOpenLayer(PageRun run) {
        for (RamRegion region : regions) {
            long start = Math.max(run.start(), region.run().start());
            long end = Math.min(run.end(), region.run().end());
            if (start < end) {
                PageRun part = new PageRun(start, end);
                steps.add(new Step(
                        Syscall.MMAP,
                        region.addressOf(start),
                        part.lengthBytes(),
                        READ_WRITE,
                        PRIVATE_FIXED_NORESERVE,
                        part.offsetBytes()));
            }
        }
    }

    byte[] encode() {
        int pathsOffset = endOffset() + Long.BYTES;
        byte[] bytes = new byte[pathsOffset + paths.size()];
        ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).position(OUTCOME_BYTES);
        for (Step step : steps) {
            out.putLong(step.call().number())
                    .putLong(step.call() == Syscall.OPEN ? pathsOffset + step.first() : step.first())
                    .putLong(step.second())
                    .putLong(step.third())
                    .putLong(step.fourth())
                    .putLong(step.fileOffset());
        }
        out.putLong(END_MARK).put(paths.toByteArray());
        return bytes;
    }

    /** Throws unless the outcome, which comes from the VMM and may be anything, says that every step worked. */
    void check(long stoppedAtOffset, long negatedErrno) throws IOException {
        if (stoppedAtOffset == endOffset()) {
            return;
        }
        long index = (stoppedAtOffset - OUTCOME_BYTES) / STEP_BYTES;
        if (index < 0 || index >= steps.size()) {
            throw new IOException("the VMM garbled its mapping plan: " + Arrays.asList(stoppedAtOffset, negatedErrno));
        }
        if (index >= firstOptionalStep) {
            return;
        }
        Step step = steps.get((int) index);
        throw new SyscallException(step.call(), new long[] {step.first(), step.second()}, (int) -negatedErrno);
    }

    private int endOffset() {
        return OUTCOME_BYTES + steps.size() * STEP_BYTES;
    }
}
