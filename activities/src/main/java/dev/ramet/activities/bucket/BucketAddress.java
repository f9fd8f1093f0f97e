package dev.ramet.activities.bucket;

import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where the bucket is. hostd reads the same forms.
 *
 * @param prefix empty, or ends in a slash
 * @param endpoint null for AWS itself
 */
public record BucketAddress(
        String name, String prefix, @Nullable URI endpoint, String region) {
    private static final Pattern URL =
            Pattern.compile("s3://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])((?:/[\\w-][\\w.-]*)*)/?");

    /** An empty endpoint or region is unset. */
    public static BucketAddress parse(String url, String endpoint, String region) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new IllegalArgumentException("--ramet.bucket must be s3://NAME or s3://NAME/PREFIX, not " + url);
        }
        if (!endpoint.matches("|https?://[^/\\s]+\\S*")) {
            throw new IllegalArgumentException("--ramet.bucket-endpoint must be an http or https URL, not " + endpoint);
        }
        return new BucketAddress(
                parts.group(1),
                parts.group(2).isEmpty() ? "" : parts.group(2).substring(1) + "/",
                endpoint.isEmpty() ? null : URI.create(endpoint),
                region.isEmpty() ? System.getenv().getOrDefault("AWS_REGION", "us-east-1") : region);
    }

    /** As a host describes it. */
    public String url() {
        return ("s3://" + name + "/" + prefix).replaceFirst("/$", "");
    }
}
