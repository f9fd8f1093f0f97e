package dev.ramet.api.health;

import java.time.Duration;

/** Work that api repeats in the background, with this pause between rounds. */
public record UpkeepJob(String name, Duration interval, Runnable work) {}
