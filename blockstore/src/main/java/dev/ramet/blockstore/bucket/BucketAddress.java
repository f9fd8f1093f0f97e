package dev.ramet.blockstore.bucket;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a bucket is.
 *
 * @param prefix empty, or ends in a slash
 * @param endpoint null for AWS itself
 */
public record BucketAddress(
        String name, String prefix, @Nullable URI endpoint, String region) {
    private static final Pattern URL =
            Pattern.compile("s3://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])((?:/[\\w-][\\w.-]*)*)/?");

    /** An empty endpoint or region is unset. */
    public static BucketAddress parse(String url, String endpoint, String region) throws IOException {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new IOException("the bucket must be s3://NAME or s3://NAME/PREFIX, not " + url);
        }
        return new BucketAddress(
                parts.group(1),
                parts.group(2).isEmpty() ? "" : parts.group(2).substring(1) + "/",
                endpoint.isEmpty() ? null : parseEndpoint(endpoint),
                region.isEmpty() ? System.getenv().getOrDefault("AWS_REGION", "us-east-1") : region);
    }

    private static URI parseEndpoint(String text) throws IOException {
        String complaint = "the bucket's endpoint must be an http or https URL, not " + text;
        try {
            URI endpoint = new URI(text);
            if (endpoint.getHost() == null || !text.matches("https?://.*")) {
                throw new IOException(complaint);
            }
            return endpoint;
        } catch (URISyntaxException e) {
            throw new IOException(complaint, e);
        }
    }

    /** The same for every spelling of one bucket and prefix. */
    public String url() {
        return "s3://" + name + (prefix.isEmpty() ? "" : "/" + prefix.substring(0, prefix.length() - 1));
    }
}
