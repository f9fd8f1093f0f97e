package dev.ramet.activities.guest;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.hosts.Hosts;
import java.time.Duration;
import java.util.function.Predicate;

/** Opens the data plane, which goes straight to hostd with no workflow. */
public final class Guests {
    private final Sandboxes sandboxes;
    private final Hosts hosts;
    private final Resumer resumer;
    private final Duration hostdPatience;
    private final ExecWaiters waiters = new ExecWaiters();

    public Guests(Sandboxes sandboxes, Hosts hosts, Resumer resumer, Duration hostdPatience) {
        this.sandboxes = sandboxes;
        this.hosts = hosts;
        this.resumer = resumer;
        this.hostdPatience = hostdPatience;
    }

    public GuestProcesses processesOf(Sandbox sandbox) {
        return new GuestProcesses(link(sandbox, Sandbox::wakesOnCall), waiters);
    }

    /** For a connection that stays open. If that woke its sandbox, no pause would last. */
    public GuestProcesses processesWhileAwake(Sandbox sandbox) {
        return new GuestProcesses(link(sandbox, _ -> false), waiters);
    }

    public GuestFiles filesOf(Sandbox sandbox) {
        return new GuestFiles(link(sandbox, Sandbox::wakesOnCall));
    }

    public GuestFolders foldersOf(Sandbox sandbox) {
        return new GuestFolders(link(sandbox, Sandbox::wakesOnCall));
    }

    public GuestArchives archivesOf(Sandbox sandbox) {
        return new GuestArchives(link(sandbox, Sandbox::wakesOnCall));
    }

    public GuestBuild buildOf(Sandbox sandbox) {
        return new GuestBuild(link(sandbox, Sandbox::wakesOnCall), processesOf(sandbox));
    }

    public GuestWatches watchesOf(Sandbox sandbox) {
        return new GuestWatches(link(sandbox, Sandbox::wakesOnCall), link(sandbox, _ -> false));
    }

    GuestLink link(Sandbox sandbox, Predicate<Sandbox> wakes) {
        Waking waking = new Waking(sandboxes, resumer, wakes);
        return new GuestLink(sandbox.requireAlive(), hosts, sandboxes, waking, hostdPatience);
    }
}
