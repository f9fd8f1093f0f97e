package dev.ramet.hostd.machine;

import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.NoRoomException;
import dev.ramet.hostd.guest.Activity;
import dev.ramet.hostd.guest.GuestAgent;
import dev.ramet.hostd.guest.GuestLink;
import dev.ramet.hostd.network.VmNetwork;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.pager.layer.Room;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.phase.Phase;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A VM with its disk and its guest agent. Captures, resumes and the watchdog's looks take turns. */
public final class Machine {
    private static final Logger LOG = LoggerFactory.getLogger(Machine.class);

    /** Below this, preparing a capture would add more to the call than it takes from the pause. */
    private static final long LARGE_CAPTURE_BYTES = 256 * MachineSize.MIB;

    /** Says, beside the VM's record, that it may be stopped for this snapshot. */
    record FreezeRecord(String snapshotId) {}

    private final String id;
    private final VmHome home;
    private final Optional<VmNetwork> network;
    private final MachineRecord record;
    private final Vm vm;
    private final GuestDisk disk;
    private final CompletableFuture<String> ended;
    private final Supplier<String> explainExit;
    private final GuestLink link;
    private final GuestAgent agent;
    private final Activity activity;
    private final Watchdog watchdog;
    private final Footprint footprint;

    /** Keeps the guest's variables in order. A guest can hold it for long, so no change of policy waits for it. */
    private final Object updatingGuest = new Object();

    private volatile boolean mayBeStopped;

    /** Whether a resume has failed that nobody else will repeat. */
    private boolean owesResume;

    Machine(
            String id,
            Berth berth,
            Optional<VmNetwork> network,
            MachineRecord record,
            Vm vm,
            Supplier<String> explainExit,
            boolean mayBeStopped) {
        this.id = id;
        this.home = berth.home();
        this.network = network;
        this.record = record;
        this.vm = vm;
        this.disk = berth.disk();
        this.ended = berth.ended();
        this.explainExit = explainExit;
        this.mayBeStopped = mayBeStopped;
        this.link = new GuestLink(id, this::dialGuest);
        this.agent = new GuestAgent(link);
        this.activity = new Activity(agent::awaitCommands, System::nanoTime);
        this.watchdog = new Watchdog(vm, agent);
        this.footprint = new Footprint(berth, vm.memory());
        var _ = ended.thenAccept(reason -> link.close(new HostException(HostException.Kind.SANDBOX_FAILED, reason)));
        link.start();
        Thread.ofVirtual().name("watchdog-" + id).start(this::watch);
    }

    public String id() {
        return id;
    }

    public Footprint footprint() {
        return footprint;
    }

    /** Whether a capture or a pause has it, so that its guest writes nothing. */
    public boolean mayBeStopped() {
        return mayBeStopped;
    }

    public MachineRecord record() {
        return record;
    }

    public GuestAgent agent() {
        return agent;
    }

    public Activity activity() {
        return activity;
    }

    public Optional<VmNetwork> network() {
        return network;
    }

    /** Returns once a guest that has just started has its identity and its variables. */
    public void setUp(GuestSetup setup) {
        agent.assume(setup.identity());
        if (network.isPresent() && !agent.hasNetwork()) {
            setup.plugIn(agent);
        }
    }

    /** Changes the policy, unless a later one is in force, and then the variables that go with it. */
    public void reconfigure(GuestSetup setup) throws IOException {
        VmNetwork own = network.orElseThrow(() -> new HostException(
                HostException.Kind.INCOMPATIBLE,
                "this sandbox was started without a network; if its host has one, pause and resume it"));
        own.configure(setup.network());
        synchronized (updatingGuest) {
            if (own.revision() == setup.network().revision()) {
                setup.update(agent);
            }
        }
    }

    /** How long ago its disk or the bucket last kept the guest waiting, if either ever has. */
    public Optional<Duration> diskStallAge() {
        // To api an age of zero asks for room on the disk, which would not help a fetch.
        Stream<Duration> fetches = slowFetchAges().map(age -> age.plusMillis(1));
        return Stream.concat(disk.stallAge().stream(), fetches).min(Duration::compareTo);
    }

    /** Passes on a user's request. Cancelling the future gives it up. */
    public CompletableFuture<Response> call(Request request) {
        return activity.admit(request, agent::forward);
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
     * Takes memory, device state and disk at one instant, and runs on. If hostd dies midway the next one resumes the
     * VM.
     */
    public synchronized void capture(CaptureFiles into, Room room) throws IOException {
        activity.beginCapture();
        try {
            resume();
            try (Closeable _ = prepareCapture(room);
                    var _ = Timeline.phase("pause")) {
                long startNanos = System.nanoTime();
                stopAndCapture(into, room);
                Timeline.time("resume_vm", this::resume);
                LOG.info("Paused {} for {} ms", id, (System.nanoTime() - startNanos) / 1_000_000);
            }
            vm.memory().stack().shareInto(into.layers());
            if (network.isPresent()) {
                network.get().handDownAnswers(into.directory());
            }
        } finally {
            activity.endCapture();
        }
    }

    private Closeable prepareCapture(Room room) throws IOException {
        if (footprint.ownBytes() < LARGE_CAPTURE_BYTES) {
            return () -> {};
        }
        try (var _ = Timeline.phase("allocate_layer")) {
            return vm.prepareCapture(room);
        }
    }

    /** As {@link #capture}, but the VM stays stopped until it is resumed. */
    public synchronized void freeze(String snapshotId, CaptureFiles into, Room room) throws IOException {
        resume();
        RecordFiles.write(freezeFile(), new FreezeRecord(snapshotId));
        stopAndCapture(into, room);
        vm.memory().stack().shareInto(into.layers());
    }

    /** Moves the guest's private pages to a layer, where a spill can take them. It does not count as activity. */
    public void shed(long sliceBytes, Room room) throws IOException {
        // Before the monitor, whose holder may be waiting for this VMM too.
        if (!isFetchingSlowly()) {
            shedInTurn(sliceBytes, room);
        }
    }

    private synchronized void shedInTurn(long sliceBytes, Room room) throws IOException {
        // Neither VMM can stop before its disk has answered.
        if (mayBeStopped
                || footprint.isFenced()
                || disk.isWaitingForRoom()
                || isWaitingForBucket()
                || isFetchingSlowly()) {
            return;
        }
        mayBeStopped = true;
        owesResume = true;
        try {
            vm.pause();
            vm.shed(sliceBytes, room);
        } finally {
            resume();
        }
    }

    /** The snapshot for which the VM was being frozen, if it has not run since. */
    public Optional<String> frozenFor() throws IOException {
        return Files.exists(freezeFile())
                ? Optional.of(RecordFiles.read(freezeFile(), FreezeRecord.class).snapshotId())
                : Optional.empty();
    }

    private boolean isWaitingForBucket() {
        return disk.isWaitingForBucket() || vm.memory().isWaitingForBucket();
    }

    private boolean isFetchingSlowly() {
        return slowFetchAges().anyMatch(Duration::isZero);
    }

    private Stream<Duration> slowFetchAges() {
        return disk.hasBucket()
                ? Stream.concat(disk.slowAccessAge().stream(), vm.memory().slowFaultAge().stream())
                : Stream.empty();
    }

    private void stopAndCapture(CaptureFiles into, Room room) throws IOException {
        // Neither VMM can stop before its disk has answered.
        if (disk.isWaitingForRoom()) {
            throw new NoRoomException("the host's disk is full, and the guest's writes are waiting for room");
        }
        if (isWaitingForBucket()) {
            throw new IOException("the bucket is unavailable, and the guest is waiting for it");
        }
        mayBeStopped = true;
        try {
            Timeline.time("stop_vm", vm::pause);
            Phase.CAPTURE_PAUSED.reach();
            vm.capture(into.deviceState(), room, disk::flushes);
            Phase.CAPTURE_WRITTEN.reach();
            Timeline.time("seal_disk", () -> disk.seal(into.diskImageId()));
            Phase.CAPTURE_SEALED.reach();
        } catch (IOException | RuntimeException e) {
            try {
                resume();
            } catch (IOException alsoFailed) {
                e.addSuppressed(alsoFailed);
                // A VMM that was held up by the bucket stops once that answers.
                owesResume = true;
            }
            throw e;
        }
    }

    /** Lets the VM run if it may be stopped, and then gives it back the time that it stood still. */
    public synchronized void resume() throws IOException {
        Files.deleteIfExists(freezeFile());
        if (!mayBeStopped) {
            return;
        }
        vm.resume();
        mayBeStopped = false;
        owesResume = false;
        watchdog.reset();
        correctClock();
    }

    /** Stops the guest for lack of a lease. To be called again and again, since a capture lets it run when it ends. */
    public void fence() throws IOException {
        footprint.fence(!mayBeStopped);
    }

    public void unfence() throws IOException {
        if (footprint.isFenced()) {
            footprint.unfence();
            correctClock();
        }
    }

    private void correctClock() {
        Thread.ofVirtual().name("clock-" + id).start(() -> {
            try {
                agent.setClock();
            } catch (HostException e) {
                LOG.debug("Cannot set the clock of {}: {}", id, e.getMessage());
            }
        });
    }

    /** Fails the calls to the guest with this reason, rather than with the VM's death that follows. */
    public void refuseCalls(HostException reason) {
        link.close(reason);
    }

    /** Brings {@link #ended} up to date. */
    public void noticeExit() throws IOException {
        if (home.cgroup().members().isEmpty()) {
            ended.complete(explainExit.get());
        }
    }

    /** A VMM's death breaks the link, so this is also where it is noticed. */
    private SocketChannel dialGuest() throws IOException {
        try {
            if (mayBeStopped) {
                throw new IOException("a stopped VMM would only pile up connections");
            }
            return vm.dialGuest();
        } catch (IOException e) {
            noticeExit();
            throw e;
        }
    }

    private void watch() {
        LockSupport.parkNanos(Watchdog.INTERVAL.toNanos());
        while (!ended.isDone()) {
            try {
                look().ifPresent(ended::complete);
            } catch (IOException e) {
                LOG.debug("Cannot check on {}: {}", id, e.getMessage());
            }
            LockSupport.parkNanos(Watchdog.INTERVAL.toNanos());
        }
    }

    private synchronized Optional<String> look() throws IOException {
        try {
            if (owesResume) {
                resume();
            }
        } catch (IOException refusal) {
            return Optional.of(vm.fault().orElseThrow(() -> refusal));
        }
        return mayBeStopped || footprint.isFenced() ? Optional.empty() : watchdog.look(activity.isBusy());
    }

    private Path freezeFile() {
        return home.directory().resolve("frozen.json");
    }
}
