package dev.ramet.server.supervision;

import java.util.List;
import java.util.Map;

/** A daemon and the command that a supervisor keeps running as it. */
public record Service(Daemon daemon, List<String> command, Map<String, String> extraEnvironment) {
    public Service(Daemon daemon, List<String> command) {
        this(daemon, command, Map.of());
    }
}
