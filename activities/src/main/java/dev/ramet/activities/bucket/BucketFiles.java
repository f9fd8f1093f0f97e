package dev.ramet.activities.bucket;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ContainerCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.auth.credentials.InstanceProfileCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/** Moves whole files to and from the bucket. Any failure is {@code unavailable}. */
public final class BucketFiles implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BucketFiles.class);
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration SMALL_CALL_TIMEOUT = Duration.ofSeconds(20);
    private static final long SLOWEST_BYTES_PER_SECOND = 2 << 20;

    private interface Call<T> {
        T run() throws IOException;
    }

    private final BucketAddress address;
    private final S3Client s3;

    public BucketFiles(BucketAddress address, AwsCredentialsProvider credentials) {
        S3ClientBuilder builder = S3Client.builder()
                .httpClientBuilder(Apache5HttpClient.builder()
                        .connectionTimeout(CONNECT_TIMEOUT)
                        .socketTimeout(SILENCE_TIMEOUT))
                .defaultsMode(DefaultsMode.STANDARD)
                .credentialsProvider(credentials)
                .region(Region.of(address.region()))
                // Not every server takes checksums in trailers. Each upload has a Content-MD5 instead.
                .serviceConfiguration(options -> options.chunkedEncodingEnabled(false))
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
        URI endpoint = address.endpoint();
        this.address = address;
        this.s3 =
                (endpoint == null ? builder : builder.endpointOverride(endpoint).forcePathStyle(true)).build();
    }

    /** As hostd chooses. The SDK's default chain is not used, since it ends at the instance metadata service. */
    public static AwsCredentialsProvider credentialsFrom(Map<String, String> environment) {
        if (environment.keySet().containsAll(List.of("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))) {
            return EnvironmentVariableCredentialsProvider.create();
        }
        if (environment.containsKey("AWS_CONTAINER_CREDENTIALS_FULL_URI")) {
            return ContainerCredentialsProvider.builder().build();
        }
        if ("false".equalsIgnoreCase(environment.get("AWS_EC2_METADATA_DISABLED"))) {
            return InstanceProfileCredentialsProvider.create();
        }
        throw new IllegalArgumentException("--ramet.bucket needs credentials: set AWS_ACCESS_KEY_ID and"
                + " AWS_SECRET_ACCESS_KEY, or AWS_EC2_METADATA_DISABLED=false to use the instance's role");
    }

    /** Reads the file from its start. Closing the stream leaves the file open. */
    public static InputStream contentOf(FileChannel file) {
        try {
            return CloseShieldInputStream.wrap(Channels.newInputStream(file.position(0)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void put(String key, FileChannel file) {
        var _ = call(() -> {
            long sizeBytes = file.size();
            String md5 = Base64.getEncoder().encodeToString(DigestUtils.md5(contentOf(file)));
            return s3.putObject(
                    put -> put.bucket(address.name())
                            .key(address.prefix() + key)
                            .contentMD5(md5)
                            .overrideConfiguration(call -> call.apiCallTimeout(timeFor(sizeBytes))),
                    RequestBody.fromContentProvider(() -> contentOf(file), sizeBytes, "application/octet-stream"));
        });
    }

    /** Writes no more than {@code sizeBytes}. False if there is no such object. */
    public boolean get(String key, long sizeBytes, FileChannel into) {
        return call(() -> {
            try {
                return s3.getObject(
                        get -> get.bucket(address.name())
                                .key(address.prefix() + key)
                                .overrideConfiguration(call -> call.apiCallTimeout(timeFor(sizeBytes))),
                        (_, body) -> {
                            try {
                                return into.truncate(0).transferFrom(Channels.newChannel(body), 0, sizeBytes) >= 0;
                            } catch (IOException e) {
                                throw RetryableException.create("the transfer broke off: " + e.getMessage(), e);
                            }
                        });
            } catch (NoSuchKeyException _) {
                return false;
            }
        });
    }

    public void delete(String key) {
        var _ = call(() -> s3.deleteObject(delete -> delete.bucket(address.name())
                .key(address.prefix() + key)
                .overrideConfiguration(call -> call.apiCallTimeout(SMALL_CALL_TIMEOUT))));
    }

    @Override
    public void close() {
        s3.close();
    }

    private static Duration timeFor(long sizeBytes) {
        return SMALL_CALL_TIMEOUT.plusSeconds(sizeBytes / SLOWEST_BYTES_PER_SECOND);
    }

    /** The cause names the operator's servers, so only the log has it. */
    private <T> T call(Call<T> call) {
        try {
            return call.run();
        } catch (SdkException | IOException | UncheckedIOException e) {
            LOG.warn("The bucket {} is unavailable: {}", address.url(), e.toString());
            throw new ProblemException(ProblemCode.UNAVAILABLE, "The artifact store cannot use its bucket. Try again.");
        }
    }
}
