package dev.ramet.hostd.failure;

import java.util.LinkedHashSet;

/**
 * The ids that were removed lately, so that a call which the removal overtook cannot bring one back. Such a call does
 * not outlive this process, and the catalog has the lasting record.
 */
public final class Tombstones {
    private static final int REMEMBERED = 100_000;

    private final LinkedHashSet<String> ids = new LinkedHashSet<>();

    public synchronized void add(String id) {
        ids.addLast(id);
        if (ids.size() > REMEMBERED) {
            ids.removeFirst();
        }
    }

    public synchronized boolean contains(String id) {
        return ids.contains(id);
    }
}
