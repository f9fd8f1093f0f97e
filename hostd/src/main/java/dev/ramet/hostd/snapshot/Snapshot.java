package dev.ramet.hostd.snapshot;

import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.pager.SavedMemory;
import java.util.ArrayList;
import java.util.List;

/** What hostd keeps in memory of a record in the snapshot folder. */
sealed interface Snapshot {
    /** {@code addedBytes} includes the record. */
    record Whole(CaptureRecord capture, SavedMemory memory, long addedBytes) implements Snapshot {
        List<String> imageIds(String snapshotId) {
            List<String> imageIds = new ArrayList<>(memory.imageIds());
            imageIds.add(SnapshotNames.stored(snapshotId));
            return imageIds;
        }
    }

    record Damaged(String reason) implements Snapshot {}

    /** It may be intact, and nobody knows which layers it needs. */
    record Unreadable(String reason) implements Snapshot {}
}
