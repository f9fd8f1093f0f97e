package dev.ramet.hostd.machine;

import dev.ramet.hostd.network.Port;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.Vmm;
import java.io.IOException;
import java.util.Optional;

/** A VMM that is nobody's yet. A warm one has a template's guest in it, paused. */
public final class Standby {
    private final Berth berth;
    private final Optional<Port> port;
    private final Vmm.Launched launched;
    private final Optional<Vm> warm;

    Standby(Berth berth, Optional<Port> port, Vmm.Launched launched, Optional<Vm> warm) {
        this.berth = berth;
        this.port = port;
        this.launched = launched;
        this.warm = warm;
    }

    /** What {@link Machines#remove} takes. */
    public String name() {
        return berth.home().id();
    }

    public boolean isAlive() throws IOException {
        return !berth.ended().isDone() && !berth.home().cgroup().members().isEmpty();
    }

    Berth berth() {
        return berth;
    }

    Optional<Port> port() {
        return port;
    }

    Vmm.Launched launched() {
        return launched;
    }

    Optional<Vm> warm() {
        return warm;
    }
}
