package dev.ramet.activities.hosts;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says where a cluster's hostds are. Only its lease says whether one is lost. */
public interface Discovery {
    /**
     * One hostd.
     *
     * @param address hostd's HOST:PORT
     * @param name the machine's name, if it is known
     * @param cordoned it is to be drained
     * @param healthy it may be given new sandboxes
     */
    record Endpoint(String address, @Nullable String name, boolean cordoned, boolean healthy) {}

    /** Answers from memory, with the last that was known. */
    List<Endpoint> endpoints();
}
