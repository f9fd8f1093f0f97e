package dev.ramet.hostd.snapshot;

import java.util.Optional;

/** What a snapshot's parts are called among the captures and images. No caller's id has a hyphen. */
public final class SnapshotNames {
    private static final String SAVING = "saving-";
    private static final String STORED = "snapshot-";

    private SnapshotNames() {}

    /** The capture that a save stores, and its sealed disk. */
    static String saving(String snapshotId) {
        return SAVING + snapshotId;
    }

    static Optional<String> snapshotSavedFrom(String captureId) {
        return captureId.startsWith(SAVING) ? Optional.of(captureId.substring(SAVING.length())) : Optional.empty();
    }

    /** The stored disk, and the capture that the snapshot is while it is loaded. */
    static String stored(String snapshotId) {
        return STORED + snapshotId;
    }

    public static boolean isStored(String captureId) {
        return captureId.startsWith(STORED);
    }

    public static boolean belongsToSnapshot(String captureId) {
        return isStored(captureId) || captureId.startsWith(SAVING);
    }
}
