package dev.ramet.api.preview.proxy;

import java.time.Duration;

/**
 * What the proxy holds at most. A request counts while it is under way, and a WebSocket while it is open.
 *
 * @param requestsPerSandbox under the agent's 128 streams, which leaves room for those that a pause or a crash orphaned
 * @param queueing how long a request waits for a place, so that a page's burst of requests is not refused
 * @param clientPatience for a request's head to arrive, and for a client to take more of an answer
 * @param silence how long a request or a WebSocket may pass no byte in either direction
 */
public record ProxyLimits(
        int connections,
        int requests,
        int requestsPerTenant,
        int requestsPerSandbox,
        int requestsPerPreview,
        Duration queueing,
        Duration clientPatience,
        Duration silence) {
    public static final ProxyLimits STANDARD = new ProxyLimits(
            2048, 512, 256, 96, 64, Duration.ofSeconds(5), Duration.ofMinutes(1), Duration.ofMinutes(15));
}
