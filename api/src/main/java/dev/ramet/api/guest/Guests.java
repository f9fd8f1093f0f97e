package dev.ramet.api.guest;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import java.time.Duration;

/** Opens the data plane, which goes straight to hostd with no workflow. */
public final class Guests {
    private final Sandboxes sandboxes;
    private final Hosts hosts;
    private final Access access;
    private final Duration hostdPatience;
    private final ExecWaiters waiters = new ExecWaiters();

    public Guests(Sandboxes sandboxes, Hosts hosts, Access access, Duration hostdPatience) {
        this.sandboxes = sandboxes;
        this.hosts = hosts;
        this.access = access;
        this.hostdPatience = hostdPatience;
    }

    public GuestProcesses processesOf(Caller caller, String idOrName) {
        return new GuestProcesses(link(caller, idOrName), waiters);
    }

    public GuestFiles filesOf(Caller caller, String idOrName) {
        return new GuestFiles(link(caller, idOrName));
    }

    private GuestLink link(Caller caller, String idOrName) {
        Sandbox sandbox = access.resolve(caller, idOrName).requireRunning();
        return new GuestLink(sandbox, hosts.byId(sandbox.spec().hostId()), sandboxes, hostdPatience);
    }
}
