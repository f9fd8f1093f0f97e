package dev.ramet.activities.guest;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.hosts.Hosts;
import java.time.Duration;

/** Opens the data plane, which goes straight to hostd with no workflow. */
public final class Guests {
    private final Sandboxes sandboxes;
    private final Hosts hosts;
    private final Waking waking;
    private final Duration hostdPatience;
    private final ExecWaiters waiters = new ExecWaiters();

    public Guests(Sandboxes sandboxes, Hosts hosts, Resumer resumer, Duration hostdPatience) {
        this.sandboxes = sandboxes;
        this.hosts = hosts;
        this.waking = new Waking(sandboxes, resumer);
        this.hostdPatience = hostdPatience;
    }

    public GuestProcesses processesOf(Sandbox sandbox) {
        return new GuestProcesses(link(sandbox), waiters);
    }

    public GuestFiles filesOf(Sandbox sandbox) {
        return new GuestFiles(link(sandbox));
    }

    private GuestLink link(Sandbox sandbox) {
        return new GuestLink(
                sandbox.requireAlive(), hosts.byId(sandbox.spec().hostId()), sandboxes, waking, hostdPatience);
    }
}
