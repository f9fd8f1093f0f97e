package dev.ramet.api.bucket;

import dev.ramet.activities.bucket.BucketAddress;
import dev.ramet.activities.bucket.BucketFiles;
import java.time.Duration;
import java.util.Optional;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code --ramet.bucket*} options. An empty one counts as unset.
 *
 * @param bucketCollectionInterval the time from one collection to the next
 */
@ConfigurationProperties("ramet")
public record BucketSettings(
        @DefaultValue("") String bucket,
        @DefaultValue("") String bucketEndpoint,
        @DefaultValue("") String bucketRegion,
        @DefaultValue("1h") Duration bucketCollectionInterval) {
    public BucketSettings {
        if (bucketCollectionInterval.toSeconds() < 1) {
            throw new IllegalArgumentException("--ramet.bucket-collection-interval must be at least 1s");
        }
    }

    public Optional<BucketAddress> address() {
        return bucket.isEmpty()
                ? Optional.empty()
                : Optional.of(BucketAddress.parse(bucket, bucketEndpoint, bucketRegion));
    }

    /** Makes no request. */
    public Optional<BucketFiles> connect() {
        return address().map(address -> new BucketFiles(address, BucketFiles.credentialsFrom(System.getenv())));
    }
}
