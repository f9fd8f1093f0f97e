package dev.ramet.hostd.failure;

import com.google.common.base.Throwables;
import dev.ramet.blockstore.BucketUnavailableException;
import dev.ramet.blockstore.StorageFullException;
import dev.ramet.pager.layer.MemoryFullException;
import java.io.IOException;

/** A refusal or failure whose message is meant for the user. */
public final class HostException extends RuntimeException {
    public enum Kind {
        INVALID,
        NOT_FOUND,
        SANDBOX_FAILED,
        FROZEN,
        NO_ROOM,
        DAMAGED,
        INCOMPATIBLE,
        GUEST_SILENT,
        BUCKET_OUTAGE,
        INTERNAL
    }

    private final Kind kind;

    public HostException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    /** Reports an action, such as "capture sandbox x", that failed and has been undone. */
    public HostException(String action, IOException cause) {
        super("cannot " + action + ": " + cause.getMessage(), cause);
        this.kind = kindOf(cause);
    }

    private static Kind kindOf(IOException cause) {
        if (cause instanceof IncompatibleException) {
            return Kind.INCOMPATIBLE;
        }
        if (Throwables.getCausalChain(cause).stream().anyMatch(BucketUnavailableException.class::isInstance)) {
            return Kind.BUCKET_OUTAGE;
        }
        return isOutOfSpace(cause) ? Kind.NO_ROOM : Kind.INTERNAL;
    }

    public Kind kind() {
        return kind;
    }

    /** In memory or on disk. */
    public static boolean isOutOfSpace(IOException failure) {
        return isOutOfDisk(failure)
                || Throwables.getCausalChain(failure).stream()
                        .anyMatch(cause -> cause instanceof NoRoomException || cause instanceof MemoryFullException);
    }

    /** Whether a write found the disk full. The JDK reports ENOSPC only as text. */
    public static boolean isOutOfDisk(IOException failure) {
        return Throwables.getCausalChain(failure).stream()
                .anyMatch(cause -> cause instanceof StorageFullException
                        || String.valueOf(cause.getMessage()).contains("No space left on device"));
    }
}
