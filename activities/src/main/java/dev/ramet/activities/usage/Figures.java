package dev.ramet.activities.usage;

/** What was used in a window of time. {@code storedBytes} is what is stored now, whatever the window. */
public record Figures(double vcpuSeconds, double memoryGibSeconds, long storedBytes, double storedGibSeconds) {}
