package dev.ramet.s3;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/** One SeaweedFS on loopback for all the tests of a JVM, which it does not outlive. Each test takes a prefix. */
public final class S3Server {
    public static final String BUCKET = "ramet";
    public static final String REGION = "us-east-1";
    public static final AwsCredentialsProvider CREDENTIALS =
            StaticCredentialsProvider.create(AwsBasicCredentials.create("tester", "tester-secret"));

    private static final Duration START_LIMIT = Duration.ofMinutes(3);
    private static final String IDENTITIES = """
            {"identities": [{"name": "tester", "actions": ["Admin", "Read", "List", "Write"],
              "credentials": [{"accessKey": "tester", "secretKey": "tester-secret"}]}]}
            """;
    /** Ends the server and deletes its files when its input closes, which it does however the JVM ends. */
    private static final String KEEPER = """
            home=$1; shift
            "$@" </dev/null & server=$!
            cat >/dev/null
            kill -KILL $server; wait $server; rm -rf "$home"
            """;

    private static final class Started {
        static final S3Server SERVER = start();
    }

    private final Process keeper;
    private final int port;
    private final S3Client client;

    private S3Server(Process keeper, int port) {
        this.keeper = keeper;
        this.port = port;
        this.client = S3Client.builder()
                .endpointOverride(URI.create("http://127.0.0.1:" + port))
                .forcePathStyle(true)
                .region(Region.of(REGION))
                .defaultsMode(DefaultsMode.STANDARD)
                .credentialsProvider(CREDENTIALS)
                .build();
    }

    public static S3Server shared() {
        return Started.SERVER;
    }

    public static String newPrefix() {
        return UUID.randomUUID() + "/";
    }

    /** A way to the server that can be cut. */
    public Relay newRelay() throws IOException {
        return new Relay(port);
    }

    public List<S3Object> list(String prefix) {
        return client.listObjectsV2Paginator(list -> list.bucket(BUCKET).prefix(prefix)).contents().stream()
                .filter(object -> !object.key().endsWith("/"))
                .toList();
    }

    public byte[] get(String key) {
        return client.getObjectAsBytes(get -> get.bucket(BUCKET).key(key)).asByteArray();
    }

    public void put(String key, byte[] content) {
        client.putObject(put -> put.bucket(BUCKET).key(key), RequestBody.fromBytes(content));
    }

    public void flipByte(String key, int offset) {
        byte[] content = get(key);
        content[offset] ^= 1;
        put(key, content);
    }

    private static S3Server start() {
        try {
            Path home = Files.createTempDirectory("ramet-s3");
            List<String> command = new ArrayList<>(List.of("sh", "-c", KEEPER, "sh", home.toString()));
            command.addAll(List.of("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"));
            command.addAll(List.of("-master.telemetry=false", "-master.volumeSizeLimitMB=512", "-volume.max=32"));
            command.addAll(List.of("-master.electionTimeout=200ms", "-volume.minFreeSpace=0"));
            command.addAll(List.of("-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.config=s3.json"));
            command.addAll(List.of("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"));
            List<Integer> ports = freePorts(8);
            List<String> services = List.of("s3", "master", "volume", "filer");
            for (int i = 0; i < services.size(); i++) {
                command.add("-%s.port=%d".formatted(services.get(i), ports.get(2 * i)));
                command.add("-%s.port.grpc=%d".formatted(services.get(i), ports.get(2 * i + 1)));
            }
            Files.writeString(home.resolve("s3.json"), IDENTITIES);
            Path log = home.resolve("log");
            Process keeper = new ProcessBuilder(command)
                    .directory(home.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            S3Server server = new S3Server(keeper, ports.getFirst());
            server.awaitWritable(log);
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitWritable(Path log) throws IOException {
        long deadline = System.nanoTime() + START_LIMIT.toNanos();
        while (true) {
            try {
                if (client.listBuckets().buckets().isEmpty()) {
                    client.createBucket(create -> create.bucket(BUCKET));
                }
                put("probe", new byte[1 << 20]);
                return;
            } catch (SdkException e) {
                if (System.nanoTime() - deadline > 0 || keeper.descendants().count() < 2) {
                    throw new IOException("SeaweedFS did not start: " + Files.readString(log), e);
                }
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
        }
    }

    private static List<Integer> freePorts(int count) throws IOException {
        if (count == 0) {
            return new ArrayList<>();
        }
        try (ServerSocket held = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            List<Integer> ports = freePorts(count - 1);
            ports.add(held.getLocalPort());
            return ports;
        }
    }
}
