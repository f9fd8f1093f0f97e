package dev.ramet.hostd.machine;

import dev.ramet.hostd.guest.GuestAgent;
import dev.ramet.hostd.vmm.Vm;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Finds the ends of a running VM that leave its VMM alive, and so do not break the guest link. */
final class Watchdog implements HaltWatch.Subject {
    static final Duration INTERVAL = Duration.ofSeconds(1);

    /** Each question wakes the VMM. */
    private static final int LOOKS_PER_QUESTION = 3;

    private final Vm vm;
    private final GuestAgent agent;
    private final HaltWatch haltWatch = new HaltWatch(this);
    private long looks;

    Watchdog(Vm vm, GuestAgent agent) {
        this.vm = vm;
        this.agent = agent;
    }

    /** Says why the VM is of no more use. A guest that nobody is waiting for is not disturbed. */
    Optional<String> look(boolean guestIsBusy) throws IOException {
        // A vCPU that waits for a page sleeps through every message, as a halted one does.
        if (vm.memory().isAwaitingPage()) {
            haltWatch.reset();
            return Optional.empty();
        }
        if (!guestIsBusy) {
            haltWatch.reset();
        }
        boolean halted = guestIsBusy && haltWatch.hasHalted();
        if (halted || ++looks % LOOKS_PER_QUESTION == 0) {
            return vm.fault()
                    .or(() -> halted ? Optional.of("the guest shut down: its kernel has halted") : Optional.empty());
        }
        return Optional.empty();
    }

    /** What was seen before a pause says nothing of the time after it. */
    void reset() {
        haltWatch.reset();
    }

    @Override
    public OptionalLong vcpuRunsIfAsleep() {
        return new VcpuThreads(vm.memory().ram().pid()).runsIfAsleep();
    }

    @Override
    public CompletableFuture<?> ping(Runnable onSent) {
        return agent.ping(onSent);
    }

    @Override
    public void awaitVmm() throws IOException {
        vm.awaitMainLoop();
    }
}
