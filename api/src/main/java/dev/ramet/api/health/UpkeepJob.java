package dev.ramet.api.health;

import java.time.Duration;

/** Work that api repeats in the background, with this pause between rounds. */
public record UpkeepJob(String name, Duration interval, Runnable work, boolean everyReplica) {
    /** Runs on the elected replica, which is the same for all jobs. At a take-over two rounds may overlap. */
    public UpkeepJob(String name, Duration interval, Runnable work) {
        this(name, interval, work, false);
    }

    /** For work on what a replica holds in its own memory. */
    public static UpkeepJob onEveryReplica(String name, Duration interval, Runnable work) {
        return new UpkeepJob(name, interval, work, true);
    }
}
