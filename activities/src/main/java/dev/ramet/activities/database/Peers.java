package dev.ramet.activities.database;

import java.util.function.Consumer;

/** The api replicas that share a catalog. */
public interface Peers {
    /** For a catalog that one process has to itself. */
    Peers NONE = new Peers() {
        @Override
        public boolean isLeader() {
            return true;
        }

        @Override
        public void tell(String subject) {}

        @Override
        public void listen(Consumer<String> listener) {}
    };

    /** Whether this is the elected replica. Work that one has begun may overlap with its successor's. */
    boolean isLeader();

    /** Tells the others that something has changed. It does not wait, and the news may be lost, so they must poll too. */
    void tell(String subject);

    /** The listener gets what the others tell, and must not block. */
    void listen(Consumer<String> listener);
}
