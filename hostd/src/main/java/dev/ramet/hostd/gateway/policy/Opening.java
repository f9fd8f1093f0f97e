package dev.ramet.hostd.gateway.policy;

import dev.ramet.proto.egress.Ports;
import java.net.InetAddress;

/** An address that the resolver has answered for an allowed name, with ports that the name's rule opens. */
public record Opening(InetAddress address, Ports ports) {}
