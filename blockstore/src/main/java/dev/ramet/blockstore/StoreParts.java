package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.manifest.Manifests;
import dev.ramet.blockstore.overlay.Overlays;
import java.io.IOException;
import java.io.InterruptedIOException;

/** What the disks, images and batches of a store use of it. */
record StoreParts(
        Folder root,
        Lifetime lifetime,
        Manifests manifests,
        Overlays overlays,
        Namespace<StoredDisk> disks,
        Namespace<StoredImage> images) {
    private static final long NEARLY_FULL_BYTES = 1 << 20;

    /** Java hides errno, and the C library may translate its text; hence the look at the free space. */
    IOException explain(String subject, IOException failure) {
        if (failure instanceof DamagedDataException
                || failure instanceof StorageFullException
                || failure instanceof InterruptedIOException) {
            return failure;
        }
        String message = String.valueOf(failure.getMessage());
        boolean full = message.contains("No space left on device")
                || message.contains("Disk quota exceeded")
                || root.usableBytes() < NEARLY_FULL_BYTES;
        return full
                ? new StorageFullException("the host has no room for " + subject + ": " + message, failure)
                : failure;
    }
}
