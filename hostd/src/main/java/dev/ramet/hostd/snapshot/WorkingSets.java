package dev.ramet.hostd.snapshot;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What restores of each snapshot touched first, in a file named by its id. It is a hint, so no failure here counts. */
final class WorkingSets {
    private static final Logger LOG = LoggerFactory.getLogger(WorkingSets.class);

    /** A set that has reached these sizes grows no more. */
    private static final long MOST_MEMORY_BYTES = 128 * MachineSize.MIB;

    private static final long MOST_DISK_BYTES = 32 * MachineSize.MIB;

    /** Both are counted in pages. */
    record WorkingSet(PageSet memory, PageSet disk) {
        static final WorkingSet EMPTY = new WorkingSet(PageSet.EMPTY, PageSet.EMPTY);
    }

    /** Each list has the first page of a run, the page after it, and so on. */
    record WorkingSetRecord(List<Long> memory, List<Long> disk) {}

    private final Path directory;
    private final Predicate<String> snapshotExists;

    /** Deletes the sets of snapshots that have gone. */
    WorkingSets(Path directory, Predicate<String> snapshotExists) {
        this.directory = directory;
        this.snapshotExists = snapshotExists;
        for (String name : requireNonNullElse(directory.toFile().list(), new String[0])) {
            if (!snapshotExists.test(name)) {
                delete(name);
            }
        }
    }

    WorkingSet of(String snapshotId) {
        Path file = directory.resolve(snapshotId);
        if (!Files.exists(file)) {
            return WorkingSet.EMPTY;
        }
        try {
            return fromBytes(file, Files.readAllBytes(file));
        } catch (IOException | RuntimeException e) {
            LOG.info("Ignoring the working set of snapshot {}: {}", snapshotId, e.getMessage());
            return WorkingSet.EMPTY;
        }
    }

    static byte[] toBytes(WorkingSet set) {
        return RecordFiles.encode(toRecord(set));
    }

    static WorkingSet fromBytes(Path origin, byte[] bytes) throws IOException {
        WorkingSetRecord record = RecordFiles.decode(origin, bytes, WorkingSetRecord.class);
        return new WorkingSet(decode(record.memory()), decode(record.disk()));
    }

    private static WorkingSetRecord toRecord(WorkingSet set) {
        return new WorkingSetRecord(encode(set.memory()), encode(set.disk()));
    }

    /** Says whether the set has grown. */
    synchronized boolean add(String snapshotId, WorkingSet touched) {
        WorkingSet known = of(snapshotId);
        WorkingSet both = new WorkingSet(
                join(known.memory(), touched.memory(), MOST_MEMORY_BYTES),
                join(known.disk(), touched.disk(), MOST_DISK_BYTES));
        if (both.equals(known) || !snapshotExists.test(snapshotId)) {
            return false;
        }
        try {
            RecordFiles.write(Files.createDirectories(directory).resolve(snapshotId), toRecord(both));
            return true;
        } catch (IOException e) {
            LOG.info("Cannot record the working set of snapshot {}: {}", snapshotId, e.getMessage());
            return false;
        }
    }

    synchronized void delete(String snapshotId) {
        try {
            Files.deleteIfExists(directory.resolve(snapshotId));
        } catch (IOException e) {
            LOG.info("Cannot delete the working set of snapshot {}: {}", snapshotId, e.getMessage());
        }
    }

    private static PageSet join(PageSet known, PageSet more, long mostBytes) {
        long leftPages = (mostBytes - known.lengthBytes()) / PageRun.PAGE_BYTES;
        PageSet added = more.minus(known);
        return leftPages <= 0 || added.isEmpty()
                ? known
                : known.plus(added.slices(leftPages, 1).getFirst());
    }

    private static List<Long> encode(PageSet pages) {
        return pages.runs().stream()
                .flatMap(run -> Stream.of(run.start(), run.end()))
                .toList();
    }

    private static PageSet decode(List<Long> bounds) {
        PageSet.Builder pages = new PageSet.Builder();
        for (int index = 0; index < bounds.size(); index += 2) {
            pages.add(bounds.get(index), bounds.get(index + 1));
        }
        return pages.build();
    }
}
