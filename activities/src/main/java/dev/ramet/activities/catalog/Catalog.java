package dev.ramet.activities.catalog;

import dev.ramet.activities.database.DatabaseAddress;
import java.time.InstantSource;

/** Everything that the control plane remembers. Opening it brings its schema up to date. */
public final class Catalog implements AutoCloseable {
    private final Database database;
    private final Tenants tenants;
    private final Sandboxes sandboxes;
    private final Snapshots snapshots;
    private final Transitions transitions;
    private final Operations operations;
    private final Owners owners;
    private final Templates templates;
    private final StepCache stepCache;
    private final Vms vms;
    private final Placements placements;
    private final Meter meter;
    private final Quotas quotas;
    private final Secrets secrets;
    private final Networks networks;

    public Catalog(String url, InstantSource clock) {
        this(DatabaseAddress.of(url), clock);
    }

    public Catalog(DatabaseAddress address, InstantSource clock) {
        database = new Database(address);
        tenants = new Tenants(database, clock);
        snapshots = new Snapshots(database, clock);
        meter = new Meter(database, clock);
        quotas = new Quotas(database, snapshots);
        sandboxes = new Sandboxes(database, snapshots, meter, clock);
        transitions = new Transitions(database, sandboxes, snapshots, meter, quotas, clock);
        secrets = new Secrets(database, clock);
        networks = new Networks(database, sandboxes, secrets);
        operations = new Operations(database, sandboxes, snapshots, transitions, networks, quotas, clock);
        owners = new Owners(database, sandboxes, snapshots, operations, clock);
        templates = new Templates(database, snapshots);
        stepCache = new StepCache(database, snapshots, owners, clock);
        placements = new Placements(database, clock);
        vms = new Vms(database, sandboxes);
        meter.adoptRunning();
    }

    /** For the capabilities that keep tables of their own. */
    public Database database() {
        return database;
    }

    public Tenants tenants() {
        return tenants;
    }

    public Sandboxes sandboxes() {
        return sandboxes;
    }

    public Operations operations() {
        return operations;
    }

    public Snapshots snapshots() {
        return snapshots;
    }

    public Transitions transitions() {
        return transitions;
    }

    public Owners owners() {
        return owners;
    }

    public Templates templates() {
        return templates;
    }

    public StepCache stepCache() {
        return stepCache;
    }

    public Vms vms() {
        return vms;
    }

    public Placements placements() {
        return placements;
    }

    public Meter meter() {
        return meter;
    }

    public Quotas quotas() {
        return quotas;
    }

    public Secrets secrets() {
        return secrets;
    }

    public Networks networks() {
        return networks;
    }

    @Override
    public void close() {
        database.close();
    }
}
