package dev.ramet.hostd.sandbox;

import dev.ramet.hostd.machine.Machine;
import java.time.Instant;

/**
 * Where a sandbox is in its life. Starting leads to Running or NotStarted. Running and Frozen lead to each other and to
 * Failed, and any of them to Destroyed.
 */
public sealed interface Status {
    /** Admitted, and not restored yet. */
    record Starting(Instant since) implements Status {}

    /** Its VM ended as it started. The restore can be repeated. */
    record NotStarted(String reason) implements Status {}

    sealed interface Live extends Status {
        Machine machine();
    }

    record Running(Machine machine) implements Live {}

    /** Takes no calls, and is stopped, or about to be, at that snapshot's instant. */
    record Frozen(Machine machine, String snapshotId) implements Live {}

    record Failed(String reason) implements Status {}

    record Destroyed() implements Status {}
}
