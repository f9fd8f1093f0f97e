package dev.ramet.hostd.machine;

import dev.ramet.blockstore.Disk;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.guest.GuestAgent;
import dev.ramet.hostd.guest.GuestLink;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.Room;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running VM with its disk and its guest agent. The caller takes one capture or resume at a time. */
public final class Machine {
    private static final Logger LOG = LoggerFactory.getLogger(Machine.class);

    private final VmHome home;
    private final MachineRecord record;
    private final Vm vm;
    private final Disk disk;
    private final LongSupplier diskFlushes;
    private final CompletableFuture<String> ended;
    private final Supplier<String> explainExit;
    private final GuestLink link;
    private final GuestAgent agent;

    Machine(
            VmHome home,
            MachineRecord record,
            Vm vm,
            Disk disk,
            LongSupplier diskFlushes,
            CompletableFuture<String> ended,
            Supplier<String> explainExit) {
        this.home = home;
        this.record = record;
        this.vm = vm;
        this.disk = disk;
        this.diskFlushes = diskFlushes;
        this.ended = ended;
        this.explainExit = explainExit;
        this.link = new GuestLink(home.id(), this::dialGuest);
        this.agent = new GuestAgent(link);
        var _ = ended.thenAccept(reason -> link.close(new HostException(HostException.Kind.SANDBOX_FAILED, reason)));
        link.start();
    }

    public MachineRecord record() {
        return record;
    }

    public GuestAgent agent() {
        return agent;
    }

    /** Completes with the reason, once the VM is dead or of no more use. */
    public CompletableFuture<String> ended() {
        return ended;
    }

    /** From here on the VM outlives hostd. One that was never journalled was never handed out, and is swept away. */
    public void journal() throws IOException {
        RecordFiles.write(home.directory().resolve(MachineRecord.FILE_NAME), record);
    }

    /**
     * Freezes memory, device state and disk at one instant, and runs on. If hostd dies midway the next one resumes the
     * VM, as it does every VM that it adopts.
     */
    public void capture(CaptureFiles into, Room room) throws IOException {
        long startNanos = System.nanoTime();
        try {
            vm.pause();
            vm.capture(into.deviceState(), room, diskFlushes);
            disk.seal(into.diskImageId());
        } catch (IOException | RuntimeException e) {
            try {
                resume();
            } catch (IOException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
        resume();
        LOG.info("Paused {} for {} ms", home.id(), (System.nanoTime() - startNanos) / 1_000_000);
        vm.memory().stack().shareInto(into.layers());
    }

    /** Lets the VM run, and then gives it back the time that it stood still. */
    public void resume() throws IOException {
        vm.resume();
        Thread.ofVirtual().name("clock-" + home.id()).start(() -> {
            try {
                agent.setClock();
            } catch (HostException e) {
                LOG.debug("Cannot set the clock of {}: {}", home.id(), e.getMessage());
            }
        });
    }

    /** Makes the disk, and the images sealed from it, survive a restart of the host. */
    public void flushDisk() throws IOException {
        disk.flush();
    }

    public GuestMemory.Usage memoryUsage() throws IOException {
        return vm.memory().usage();
    }

    /** Fails the calls to the guest with this reason, rather than with the VM's death that follows. */
    public void refuseCalls(HostException reason) {
        link.close(reason);
    }

    /** A VMM's death breaks the link, so this is also where it is noticed. */
    private SocketChannel dialGuest() throws IOException {
        try {
            return vm.dialGuest();
        } catch (IOException e) {
            if (home.cgroup().members().isEmpty()) {
                ended.complete(explainExit.get());
            }
            throw e;
        }
    }
}
