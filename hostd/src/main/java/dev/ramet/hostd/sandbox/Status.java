package dev.ramet.hostd.sandbox;

import dev.ramet.hostd.machine.Machine;
import java.time.Instant;

/** Where a sandbox is in its life. Starting leads to Running, Running to Failed, and any of them to Destroyed. */
public sealed interface Status {
    /** Admitted, and not restored yet. */
    record Starting(Instant since) implements Status {}

    record Running(Machine machine) implements Status {}

    record Failed(String reason) implements Status {}

    record Destroyed() implements Status {}
}
