package dev.ramet.api.health;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.workflows.ProblemCode;
import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Component;

/** Whether this server can do its work now. */
@Component
public final class Readiness {
    private final Catalog catalog;
    private final Hosts hosts;
    private final TemporalWorker temporal;

    Readiness(Catalog catalog, Hosts hosts, TemporalWorker temporal) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.temporal = temporal;
    }

    /** Throws with the names of the parts that do not answer. */
    public void require() {
        List<String> missing = new ArrayList<>();
        if (!succeeds(() -> catalog.tenants().get(Tenants.DEFAULT))) {
            missing.add("the catalog");
        }
        if (!temporal.ready()) {
            missing.add("Temporal");
        }
        // A cluster's replica has work to do with no host, and must stay reachable to say so.
        if (hosts.fleet().isEmpty() && !succeeds(hosts::place)) {
            missing.add("hostd");
        }
        if (!missing.isEmpty()) {
            throw new ProblemException(ProblemCode.UNAVAILABLE, "Waiting for " + String.join(" and ", missing) + ".");
        }
    }

    private static boolean succeeds(Runnable probe) {
        try {
            probe.run();
            return true;
        } catch (RuntimeException _) {
            return false;
        }
    }
}
