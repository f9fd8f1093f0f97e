package dev.ramet.hostd.gateway;

import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;

/** Bound sockets that only one guest can reach, so that whatever arrives on them is that guest's. */
public record Listeners(
        DatagramChannel resolverUdp,
        ServerSocketChannel resolverTcp,
        ServerSocketChannel proxy,
        ServerSocketChannel relay) {}
