package dev.ramet.activities.catalog;

import java.time.InstantSource;

/** Everything that the control plane remembers. Opening it brings its schema up to date. */
public final class Catalog implements AutoCloseable {
    private final Database database;
    private final Tenants tenants;
    private final Sandboxes sandboxes;
    private final Operations operations;

    public Catalog(String url, InstantSource clock) {
        database = new Database(url);
        tenants = new Tenants(database, clock);
        sandboxes = new Sandboxes(database, clock);
        operations = new Operations(database, sandboxes, clock);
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

    @Override
    public void close() {
        database.close();
    }
}
