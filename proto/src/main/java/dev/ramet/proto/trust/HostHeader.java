package dev.ramet.proto.trust;

import io.grpc.Metadata;

/** The metadata of calls to a cluster's host. */
public final class HostHeader {
    /** Says which host a call is for, so that a successor at the same address does not take it for its own. */
    public static final Metadata.Key<String> HOST_ID =
            Metadata.Key.of("ramet-host-id", Metadata.ASCII_STRING_MARSHALLER);

    /** A trailer of INTERNAL: the step failed only because the bucket did not answer. */
    public static final Metadata.Key<String> BUCKET_OUTAGE =
            Metadata.Key.of("ramet-bucket-outage", Metadata.ASCII_STRING_MARSHALLER);

    private HostHeader() {}
}
