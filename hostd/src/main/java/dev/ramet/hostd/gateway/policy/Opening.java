package dev.ramet.hostd.gateway.policy;

import java.net.InetAddress;

/** An address that the resolver has answered for a name, which is in lower case and has no trailing dot. */
public record Opening(String name, InetAddress address) {}
