package dev.ramet.hostd.gateway.http;

/** Rewrites a stream of bytes that comes in pieces. */
public interface Filter {
    /**
     * Returns what can be passed on now.
     *
     * @param last whether this piece ends a body or a message, after which the filter holds nothing and starts anew
     */
    byte[] pass(byte[] piece, boolean last);

    /** Rewrites something whole that comes between the pieces, and is no part of them. */
    byte[] passAside(byte[] whole);
}
