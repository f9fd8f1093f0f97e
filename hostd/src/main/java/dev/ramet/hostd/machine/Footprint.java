package dev.ramet.hostd.machine;

import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What one VM holds of the host's memory, and a way to keep that from growing. */
public final class Footprint {
    private static final long SIGCONT = 18;
    private static final long SIGSTOP = 19;
    private static final String HELD_FILE = "held";

    private final Berth berth;
    private final GuestMemory memory;
    private boolean braked;
    private volatile boolean fenced;

    Footprint(Berth berth, GuestMemory memory) {
        this.berth = berth;
        this.memory = memory;
    }

    public GuestMemory memory() {
        return memory;
    }

    /** The VMM's own memory and the guest's private pages. It is much cheaper to ask than the usage. */
    public long ownBytes() throws IOException {
        return berth.home().cgroup().ownMemoryBytes();
    }

    /** What the guest read first of its disk. */
    public PageSet touchedOnDisk() {
        return berth.disk().touched();
    }

    /** Stops the VMM at once, whatever it is doing, until {@link #release}. */
    public synchronized void hold() throws IOException {
        braked = true;
        stop();
    }

    /** It runs on, unless it is fenced. */
    public synchronized void release() throws IOException {
        braked = false;
        if (!fenced) {
            runOn();
        }
    }

    /** Keeps the VMM from running until {@link #unfence}. One that is in a capture is stopped by a later call. */
    synchronized void fence(boolean stopNow) throws IOException {
        fenced = true;
        if (stopNow && !isHeld()) {
            stop();
        }
    }

    synchronized void unfence() throws IOException {
        if (!braked) {
            runOn();
        }
        fenced = false;
    }

    boolean isFenced() {
        return fenced;
    }

    private void stop() throws IOException {
        Files.write(heldMark(), new byte[0]);
        signal(SIGSTOP);
    }

    private void runOn() throws IOException {
        signal(SIGCONT);
        Files.deleteIfExists(heldMark());
    }

    /** Notes that the guest was kept waiting, so that a timeout which spans this is not taken for its own fault. */
    public void noteStall() {
        berth.disk().noteStall();
    }

    public boolean isHeld() {
        return Files.exists(heldMark());
    }

    private void signal(long number) throws IOException {
        long pid = memory.ram().pid();
        // A pid that has left the cgroup may be another process's.
        if (berth.home().cgroup().members().contains(pid)) {
            Syscall.KILL.call(pid, number);
        }
        noteStall();
    }

    private Path heldMark() {
        return berth.home().directory().resolve(HELD_FILE);
    }
}
