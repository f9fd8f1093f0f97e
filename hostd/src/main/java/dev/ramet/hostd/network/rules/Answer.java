package dev.ramet.hostd.network.rules;

import java.net.InetAddress;
import java.time.Duration;

/**
 * An address that a guest's resolver gave it for a name.
 *
 * @param openFor how much longer new connections may go there; zero once only established ones may
 */
public record Answer(String name, InetAddress address, Duration openFor) {}
