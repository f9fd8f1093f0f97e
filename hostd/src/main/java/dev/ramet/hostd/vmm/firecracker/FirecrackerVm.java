package dev.ramet.hostd.vmm.firecracker;

import static dev.ramet.hostd.vmm.firecracker.FirecrackerJail.INSIDE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.JailFiles;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.layer.Room;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One running Firecracker. */
final class FirecrackerVm implements Vm {
    private static final int AGENT_PORT = 1024;

    /** While the guest boots, a request to connect may get no answer at all. */
    private static final Duration CONNECT_LIMIT = Duration.ofSeconds(5);

    private static final Path UNOPENABLE = Path.of("/none/none");

    private final VmHome home;
    private final FirecrackerJail jail;
    private final FirecrackerApi api;
    private final Release release;
    private final GuestMemory memory;
    private volatile @Nullable SocketChannel link;
    private boolean snapshotSincePause;

    /** A pause that times out leaves the state as "Running", and stops the devices all the same. */
    private boolean pauseUnconfirmed;

    FirecrackerVm(VmHome home, Release release, GuestMemory memory) {
        this.home = home;
        this.jail = FirecrackerJail.of(home);
        this.api = new FirecrackerApi(jail.apiSocket());
        this.release = release;
        this.memory = memory;
    }

    @Override
    public GuestMemory memory() {
        return memory;
    }

    @Override
    public SocketChannel dialGuest() throws IOException {
        SocketChannel channel = Sockets.connect(jail.linkSocket());
        link = channel;
        try {
            String answer = Sockets.within(CONNECT_LIMIT, channel, () -> {
                Channels.newOutputStream(channel).write(("CONNECT " + AGENT_PORT + "\n").getBytes(US_ASCII));
                return Sockets.readLine(Channels.newInputStream(channel));
            });
            if (!answer.startsWith("OK ")) {
                throw new IOException("the guest agent does not listen yet");
            }
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Only the holes of its diff tell what Firecracker did not write, so that file must start empty. */
    @Override
    public Closeable prepareCapture(Room room) {
        return () -> {};
    }

    @Override
    public void pause() throws IOException {
        pauseUnconfirmed = true;
        api.setState("Paused");
        pauseUnconfirmed = false;
    }

    @Override
    public void capture(Path deviceState, Room room, LongSupplier diskFlushes) throws IOException {
        long flushesBefore = diskFlushes.getAsLong();
        if (Files.exists(shedMark())) {
            Timeline.time("save_devices", this::saveDevicesOnly);
            Timeline.time("save_memory", () -> memory.capture(room));
        } else {
            Timeline.time("save_memory", () -> captureDiff(room));
        }
        // A snapshot succeeds even if its fsync failed. The kernel sends a flush only after every write has worked.
        if (diskFlushes.getAsLong() == flushesBefore) {
            throw new IOException("Firecracker could not flush the guest's disk");
        }
        try (InputStream saved = Files.newInputStream(jail.deviceState())) {
            Files.write(deviceState, JailFiles.readDeviceState(saved));
        }
    }

    private void captureDiff(Room room) throws IOException {
        // The VMM writes the layer, so its cgroup pays for it, for as long as any fork sees it.
        limitMemory(home.size().memoryBytes());
        try {
            memory.capture(room, this::snapshot);
        } finally {
            limitMemory(0);
        }
    }

    @Override
    public void shed(long sliceBytes, Room room) throws IOException {
        Files.write(shedMark(), new byte[0]);
        memory.captureInSlices(sliceBytes, room);
    }

    /** Firecracker still takes shed pages for dirty, so a diff would bring them all back from the store. */
    private Path shedMark() {
        return home.directory().resolve("shed");
    }

    private void limitMemory(long extraBytes) throws IOException {
        home.cgroup().limitMemory(home.size().vmmLimitBytes() + home.cgroup().tmpfsBytes() + extraBytes);
    }

    private void snapshot(Path diffInVmm) throws IOException {
        api.put(
                "/snapshot/create",
                Map.of(
                        "snapshot_type", "Diff",
                        "snapshot_path", INSIDE.deviceState().toString(),
                        "mem_file_path", diffInVmm.toString()));
        snapshotSincePause = true;
    }

    @Override
    public void resume() throws IOException {
        if (!pauseUnconfirmed && !api.get("/").path("state").asString("").equals("Paused")) {
            return;
        }
        if (!pauseUnconfirmed && !snapshotSincePause && release.losesVsockAfterBarePause()) {
            saveDevicesOnly();
        }
        snapshotSincePause = false;
        // Saving its state resets vsock, and the old connection goes silent without an end.
        SocketChannel cut = link;
        api.setState("Resumed");
        pauseUnconfirmed = false;
        if (cut != null) {
            cut.close();
        }
    }

    /** Firecracker exits on any fault. */
    @Override
    public Optional<String> fault() {
        return Optional.empty();
    }

    @Override
    public void awaitMainLoop() throws IOException {
        api.get("/");
    }

    /** Firecracker saves its devices before it opens the memory file, so this needs no room for pages. */
    private void saveDevicesOnly() throws IOException {
        try {
            snapshot(UNOPENABLE);
        } catch (FirecrackerApi.Refusal refusal) {
            if (!String.valueOf(refusal.getMessage()).contains("on the memory backing file")) {
                throw refusal;
            }
            snapshotSincePause = true;
        }
    }

    /** The API has no lasting connection, and the link's is its user's to close. */
    @Override
    public void close() {}
}
