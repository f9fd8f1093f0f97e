package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.BucketUnavailableException;
import dev.ramet.blockstore.file.Parallel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.exception.AbortedException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** A bucket on an S3 server. A call gives up after 20 seconds. */
public final class S3Bucket implements Bucket {
    private static final Logger LOG = LoggerFactory.getLogger(S3Bucket.class);
    /** Failures that follow each other within this time are logged once. */
    private static final Duration ONE_OUTAGE = Duration.ofSeconds(30);

    /** api keeps its artifacts beside this. */
    private static final String FOLDER = "blocks/v1/";

    private static final int PRECONDITION_FAILED = 412;
    private static final int RANGE_NOT_SATISFIABLE = 416;

    private record Outage(long nanos, String message) {}

    private final BucketAddress address;
    private final String root;
    /** Loading the SDK takes a second or more, for which the guests of a restarted hostd must not wait. */
    private final CompletableFuture<S3Client> client;

    private final LongAdder fetchedBytes = new LongAdder();
    private final LongAdder uploadedBytes = new LongAdder();
    private final LongAdder requests = new LongAdder();
    private volatile @Nullable Outage lastOutage;

    public S3Bucket(BucketAddress address, AwsCredentialsProvider credentials) {
        this.address = address;
        this.root = address.prefix() + FOLDER;
        this.client = CompletableFuture.supplyAsync(() -> S3Clients.create(address, credentials), Parallel::start);
    }

    /** Takes the credentials from the environment. It makes no request. */
    public static S3Bucket open(BucketAddress address) throws IOException {
        return new S3Bucket(address, S3Clients.credentialsFrom(System.getenv()));
    }

    @Override
    public Optional<byte[]> get(String key) throws IOException {
        return fetch(key, null);
    }

    @Override
    public Optional<byte[]> getRange(String key, long offset, int length) throws IOException {
        return fetch(key, "bytes=" + offset + "-" + (offset + length - 1));
    }

    @Override
    public Optional<byte[]> getTail(String key, int length) throws IOException {
        return fetch(key, "bytes=-" + length);
    }

    private Optional<byte[]> fetch(String key, @Nullable String range) throws IOException {
        return call("read " + key, s3 -> {
            try {
                byte[] bytes = s3.getObjectAsBytes(get ->
                                get.bucket(address.name()).key(root + key).range(range))
                        .asByteArrayUnsafe();
                fetchedBytes.add(bytes.length);
                return Optional.of(bytes);
            } catch (NoSuchKeyException _) {
                return Optional.empty();
            } catch (S3Exception e) {
                if (e.statusCode() == RANGE_NOT_SATISFIABLE) {
                    return Optional.of(new byte[0]);
                }
                throw e;
            }
        });
    }

    /** Not a HEAD, whose answer has no body to tell a missing object from a missing bucket. */
    @Override
    public boolean has(String key) throws IOException {
        return getRange(key, 0, 1).isPresent();
    }

    @Override
    public void put(String key, ByteBuffer content) throws IOException {
        var _ = upload(key, content, null);
    }

    @Override
    public boolean putIfAbsent(String key, ByteBuffer content) throws IOException {
        return upload(key, content, "*");
    }

    @SuppressWarnings("ByteBufferBackingArray") // The offset and the position are both applied.
    private boolean upload(String key, ByteBuffer content, @Nullable String ifNoneMatch) throws IOException {
        String md5 = md5Of(content);
        RequestBody body = RequestBody.fromContentProvider(
                () -> new ByteArrayInputStream(
                        content.array(), content.arrayOffset() + content.position(), content.remaining()),
                content.remaining(),
                "application/octet-stream");
        return call("write " + key, s3 -> {
            try {
                s3.putObject(
                        put -> put.bucket(address.name())
                                .key(root + key)
                                .contentMD5(md5)
                                .ifNoneMatch(ifNoneMatch),
                        body);
                uploadedBytes.add(content.remaining());
                return true;
            } catch (S3Exception e) {
                if (ifNoneMatch != null && e.statusCode() == PRECONDITION_FAILED) {
                    return false;
                }
                throw e;
            }
        });
    }

    @Override
    public void delete(String key) throws IOException {
        var _ = call(
                "delete " + key,
                s3 -> s3.deleteObject(delete -> delete.bucket(address.name()).key(root + key)));
    }

    @Override
    public List<Listed> list(String prefix) throws IOException {
        return call(
                "list " + prefix,
                s3 ->
                        s3
                                .listObjectsV2Paginator(
                                        list -> list.bucket(address.name()).prefix(root + prefix))
                                .contents()
                                .stream()
                                // Some servers list folders.
                                .filter(object -> !object.key().endsWith("/"))
                                .map(object ->
                                        new Listed(object.key().substring(root.length()), object.size(), object.eTag()))
                                .toList());
    }

    @Override
    public void requireNoOutageSince(long nanos) throws BucketUnavailableException {
        Outage outage = lastOutage;
        if (outage != null && outage.nanos() - nanos > 0) {
            throw new BucketUnavailableException(outage.message(), null);
        }
    }

    @Override
    public Traffic traffic() {
        return new Traffic(fetchedBytes.sum(), uploadedBytes.sum(), requests.sum());
    }

    @Override
    public void close() {
        client.join().close();
    }

    private <T> T call(String action, Function<S3Client, T> request) throws IOException {
        requests.increment();
        try {
            return request.apply(client.join());
        } catch (AbortedException e) {
            throw new BucketUnavailableException("interrupted while trying to " + action, e);
        } catch (SdkException | UncheckedIOException e) {
            throw unavailable(action, e);
        }
    }

    /** A tenant may be shown the message, so only the log names the server. */
    private BucketUnavailableException unavailable(String action, RuntimeException cause) {
        String reason = cause instanceof S3Exception refusal && refusal.awsErrorDetails() != null
                ? "it answered " + refusal.statusCode() + " "
                        + refusal.awsErrorDetails().errorCode()
                : "it does not answer";
        Outage earlier = lastOutage;
        Outage outage = new Outage(System.nanoTime(), "the bucket is unavailable: " + reason);
        lastOutage = outage;
        if (earlier == null || outage.nanos() - earlier.nanos() > ONE_OUTAGE.toNanos()) {
            LOG.warn("Cannot {} in {}: {}", action, address.url(), cause.toString());
        }
        return new BucketUnavailableException(outage.message(), cause);
    }

    private static String md5Of(ByteBuffer content) {
        try {
            MessageDigest digest = MessageDigest.getInstance("MD5");
            digest.update(content.duplicate());
            return Base64.getEncoder().encodeToString(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this Java runtime lacks MD5", e);
        }
    }
}
