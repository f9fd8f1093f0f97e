package dev.ramet.hostd.gateway.transport;

import java.time.Duration;

/**
 * What one guest may use of its gateway.
 *
 * @param connections open at once to the proxy; the relay takes a quarter as many
 * @param queries being resolved at once
 * @param greeting the time for a TLS handshake, or for the next request's headers
 * @param silence after which a connection is closed
 */
public record Limits(int connections, int queries, Duration greeting, Duration silence) {
    public static final Limits STANDARD = new Limits(256, 64, Duration.ofMinutes(1), Duration.ofHours(1));
}
