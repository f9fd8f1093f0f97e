package dev.ramet.hostd.vmm;

/** A VM's virtual hardware, which no snapshot can change. */
public record MachineSize(int vcpus, int memoryMib, int diskMib) {
    public static final long MIB = 1 << 20;

    public long memoryBytes() {
        return memoryMib * MIB;
    }

    /** What a VMM may use: its guest's memory, the page tables for that, and its own code and buffers. */
    public long vmmLimitBytes() {
        return memoryBytes() + memoryBytes() / 64 + 256 * MIB;
    }

    public long diskBytes() {
        return diskMib * MIB;
    }
}
