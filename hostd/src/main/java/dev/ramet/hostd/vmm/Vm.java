package dev.ramet.hostd.vmm;

import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.layer.Room;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.LongSupplier;

/** A running VMM. Closing it drops hostd's connections and leaves it running. */
public interface Vm extends Closeable {
    GuestMemory memory();

    /** Opens a stream to the guest agent. A VMM whose captures cut the stream closes it at each one. */
    SocketChannel dialGuest() throws IOException;

    /** Does what it can of the next capture while the VM runs. The result is closed once that capture has ended. */
    Closeable prepareCapture(Room room) throws IOException;

    /** Stops the vCPUs and devices. */
    void pause() throws IOException;

    /**
     * Saves a paused VM's device state to a file, and its dirty pages to a layer. On
     * return every disk write that the guest has made has been answered by the NBD server.
     *
     * @param diskFlushes counts the flushes that the NBD server has been sent
     */
    void capture(Path deviceState, Room room, LongSupplier diskFlushes) throws IOException;

    /** Moves a paused VM's dirty pages to a layer, with room for only a slice of them at a time. */
    void shed(long sliceBytes, Room room) throws IOException;

    /** Lets the VM run, from wherever a pause or capture got to. */
    void resume() throws IOException;

    /** Says why the VMM has stopped its guest for good, if it has done so and lives on. */
    Optional<String> fault() throws IOException;

    /** Returns once the thread that serves the guest link has had a turn. */
    void awaitMainLoop() throws IOException;
}
