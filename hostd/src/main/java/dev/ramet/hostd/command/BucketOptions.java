package dev.ramet.hostd.command;

import dev.ramet.blockstore.BucketTier;
import dev.ramet.blockstore.bucket.BucketAddress;
import dev.ramet.blockstore.bucket.S3Bucket;
import dev.ramet.hostd.setting.Setting;
import dev.ramet.hostd.vmm.MachineSize;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The operator's settings for the bucket. Each flag defaults to its variable. */
final class BucketOptions {
    private static final int DEFAULT_CACHE_MIB = 4096;
    private static final int MIN_CACHE_MIB = 16;

    record Values(BucketAddress address, long cacheBytes) {
        BucketTier.Settings open(String hostId) throws IOException {
            return new BucketTier.Settings(S3Bucket.open(address), hostId, cacheBytes);
        }
    }

    @Option(
            names = "--bucket",
            paramLabel = "s3://NAME[/PREFIX]",
            description = "Where snapshots are durable. Default: on this host.")
    private @Nullable String bucket;

    @Option(names = "--bucket-endpoint", paramLabel = "URL", description = "The S3 server. Default: AWS.")
    private @Nullable String endpoint;

    @Option(names = "--bucket-region", description = "Default: AWS_REGION, or us-east-1.")
    private @Nullable String region;

    @Option(
            names = "--bucket-cache-mib",
            description = "Disk space for what is fetched from the bucket. Default: 4096.")
    private @Nullable String cacheMib;

    Optional<Values> read() throws IOException {
        String url = new Setting(bucket, "RAMET_BUCKET").text();
        if (url.isEmpty()) {
            return Optional.empty();
        }
        int mib = new Setting(cacheMib, "RAMET_BUCKET_CACHE_MIB").number(DEFAULT_CACHE_MIB, Integer.MAX_VALUE);
        if (mib < MIN_CACHE_MIB) {
            throw new IOException("the bucket's cache must be at least " + MIN_CACHE_MIB + " MiB, not " + mib);
        }
        return Optional.of(new Values(
                BucketAddress.parse(
                        url,
                        new Setting(endpoint, "RAMET_BUCKET_ENDPOINT").text(),
                        new Setting(region, "RAMET_BUCKET_REGION").text()),
                mib * MachineSize.MIB));
    }
}
