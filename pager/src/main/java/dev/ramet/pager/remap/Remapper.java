package dev.ramet.pager.remap;

import java.io.IOException;

/** Sets a VMM's main thread to carrying out a plan. Nothing in the VMM may touch guest memory until it is done. */
public interface Remapper {
    /** For a VMM whose seccomp filter allows the plan's calls. */
    Remapper DIRECT = (pid, plan) -> Tracee.whileStopped(pid, tracee -> Stub.launch(tracee, plan));

    void launch(long pid, PlanFile plan) throws IOException;
}
