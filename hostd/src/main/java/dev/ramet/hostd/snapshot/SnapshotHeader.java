package dev.ramet.hostd.snapshot;

import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.vmm.HostCpu;

/**
 * Whose a snapshot is, and what can restore it.
 *
 * @param cpu the processor of the host that saved it
 * @param addedChunkBytes what saving it added to the block store
 */
record SnapshotHeader(CaptureRecord capture, HostCpu cpu, long addedChunkBytes) {}
