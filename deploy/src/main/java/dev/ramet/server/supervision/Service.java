package dev.ramet.server.supervision;

import java.util.List;

/** A daemon and the command that a supervisor keeps running as it. */
public record Service(Daemon daemon, List<String> command) {}
