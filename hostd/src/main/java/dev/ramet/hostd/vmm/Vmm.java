package dev.ramet.hostd.vmm;

import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.process.VmmRam;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/**
 * A virtual machine monitor. It runs each VM jailed, as the home's user and in its cgroup, outside hostd's process
 * tree. The caller serves the disk before it starts a VM, and ends the VM by emptying the cgroup.
 */
public interface Vmm {
    /** A VMM that has been started for a restore. It needs no guest yet, and its disk may still be blank. */
    interface Launched extends Closeable {
        /** Returns once only {@link #restore} is left to do. */
        void awaitReady() throws IOException;

        /** Continues the guest whose memory and device state a capture holds. */
        Vm restore(LayerStack memory, Path deviceState) throws IOException;
    }

    VmmIdentity identity();

    /** What a busy VMM holds of its own, which no spill can take. */
    long overheadBytes();

    /** What {@link #launch} would start for this state: the release that saved it, if that has been kept. */
    VmmIdentity identityFor(VmmIdentity savedBy) throws IOException;

    /** Keeps the installed release, durably, if its programs can be kept. */
    void keepRelease() throws IOException;

    /** Drops the kept releases that are neither installed nor among these versions. */
    void dropReleasesExcept(Set<String> versions) throws IOException;

    /** Where the VM's layers are to be linked, so that it can reach them and no others. */
    Path layerDirectory(Path vmDirectory);

    /** Where the VM's disk is to be served over NBD. */
    Path diskSocket(VmHome home);

    /** Makes the jail, in which both of those paths then have a parent. */
    void prepare(VmHome home) throws IOException;

    /** Starts a kernel in memory that is all zeros. A user's guest would fill any log that its console was given. */
    Vm boot(VmHome home, LayerStack memory, BootFiles files, boolean logConsole) throws IOException;

    Launched launch(VmHome home, VmmIdentity savedBy) throws IOException;

    /** Takes over a VM that an earlier hostd started, and may have left paused. */
    Vm adopt(VmHome home, VmmIdentity startedBy, LayerStack memory, VmmRam ram) throws IOException;

    /** Frees what a VM holds outside its directory and cgroup. Called once its VMM is killed, which may wait for this. */
    void release(Path vmDirectory) throws IOException;

    /** Says why a VMM has ended, from what it left in its home. */
    String explainExit(VmHome home);
}
