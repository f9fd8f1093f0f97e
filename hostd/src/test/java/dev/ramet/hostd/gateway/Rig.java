package dev.ramet.hostd.gateway;

import com.google.common.io.Closer;
import dev.ramet.hostd.gateway.dns.NameServers;
import dev.ramet.hostd.gateway.policy.Denials;
import dev.ramet.hostd.gateway.policy.Firewall;
import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.gateway.transport.Limits;
import dev.ramet.proto.egress.Authorities;
import dev.ramet.proto.egress.ClosedRanges;
import dev.ramet.proto.egress.EgressRule;
import dev.ramet.proto.host.CertificateAuthority;
import dev.ramet.proto.host.InjectedSecret;
import dev.ramet.proto.host.NetworkSettings;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Record;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;

/**
 * A gateway on loopback, with the test as its guest, its kernel and its one server. 127.0.0.1 and 127.0.0.2 are opened
 * as if by the operator, and the second counts as the host's own address.
 */
final class Rig implements AfterEachCallback, Firewall {
    static final String VALUE = "sk-real-0123456789abcdef";
    static final String PLACEHOLDER = "ramet-placeholder-for-the-key";
    static final CertificateAuthority SANDBOX_CA = Authorities.create("sandbox");
    static final CertificateAuthority PUBLIC_CA = Authorities.create("public");
    static final InetAddress HOST_ADDRESS = InetAddress.ofLiteral("127.0.0.2");
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);

    final Denials denials = new Denials();
    final Set<Opening> opened = ConcurrentHashMap.newKeySet();
    /** Each call to open takes a permit. */
    final Semaphore firewallTurns = new Semaphore(1000);

    FakeDns dns;
    ServerSocket server;
    Listeners listeners;
    Gateway gateway;
    Limits limits = Limits.STANDARD;
    /** Makes the server the upstream proxy. */
    boolean serverIsProxy;

    boolean hostHasDns = true;
    volatile boolean firewallFails;
    volatile InetSocketAddress destination;
    private final Closer closer = Closer.create();

    static NetworkSettings.Builder allowing(String... rules) {
        return NetworkSettings.newBuilder().addAllAllow(List.of(rules)).setAuthority(SANDBOX_CA);
    }

    static InjectedSecret secret(String placeholder, String value, String host) {
        return InjectedSecret.newBuilder()
                .setName("KEY")
                .setPlaceholder(placeholder)
                .setValue(value)
                .addHosts(host)
                .build();
    }

    static NetworkSettings.Builder withSecret() {
        return allowing().addSecrets(secret(PLACEHOLDER, VALUE, "one.test"));
    }

    void start(NetworkSettings.Builder settings) throws IOException {
        dns = closer.register(new FakeDns());
        dns.add("one.test", Type.A, "127.0.0.1");
        server = listenAt(ANY_PORT);
        destination = (InetSocketAddress) server.getLocalSocketAddress();
        ClosedRanges closed = new ClosedRanges(
                List.of(EgressRule.parse("127.0.0.1"), EgressRule.parse("127.0.0.2")), List.of(), HOST_ADDRESS::equals);
        Gateways gateways = new Gateways(
                closed,
                NameServers.parse(
                        "", file(hostHasDns ? "search test\nnameserver junk\nnameserver " + dns.address() : "")),
                serverIsProxy ? "http://operator:p%40ss@127.0.0.1:" + server.getLocalPort() : "",
                file(PUBLIC_CA.getCertificatePem()).toString(),
                limits);
        closer.register(gateways::close);
        listeners = new Listeners(DatagramChannel.open().bind(ANY_PORT), listener(), listener(), listener());
        gateway = gateways.open(listeners, this, denials, settings.build());
        closer.register(gateway::close);
    }

    private static ServerSocketChannel listener() throws IOException {
        return ServerSocketChannel.open().bind(ANY_PORT);
    }

    ServerSocket listenAt(InetSocketAddress address) throws IOException {
        ServerSocket socket = closer.register(new ServerSocket(address.getPort(), 50, address.getAddress()));
        socket.setSoTimeout(Wire.PATIENCE_MILLIS);
        return socket;
    }

    Path file(String text) throws IOException {
        Path file = Files.writeString(Files.createTempFile("gateway", null), text);
        closer.register(() -> Files.delete(file));
        return file;
    }

    Wire connect(ServerSocketChannel listener) throws IOException {
        return own(Wire.on(new Socket(ANY_PORT.getAddress(), listener.socket().getLocalPort())));
    }

    Wire connectTls(String name) throws IOException {
        return Tls.client(connect(listeners.proxy()), SANDBOX_CA, name);
    }

    Wire accept() throws IOException {
        return own(Wire.on(server.accept()));
    }

    Wire acceptTls(String name) throws IOException, GeneralSecurityException {
        return Tls.server(accept(), PUBLIC_CA, name);
    }

    private <T extends Closeable> T own(T resource) {
        return closer.register(resource);
    }

    SimpleResolver resolver() throws IOException {
        return new SimpleResolver((InetSocketAddress) listeners.resolverUdp().getLocalAddress());
    }

    static Message query(String name, int type) throws IOException {
        return Message.newQuery(Record.newRecord(Name.fromString(name, Name.root), type, DClass.IN));
    }

    Message resolve(String name, int type) throws IOException {
        return resolver().send(query(name, type));
    }

    List<String> denied() {
        return denials.list().stream()
                .map(denial -> String.join(" ", denial.getProtocol(), denial.getHost(), denial.getReason()))
                .toList();
    }

    @Override
    public void open(Set<Opening> openings) throws IOException {
        firewallTurns.acquireUninterruptibly();
        if (firewallFails) {
            throw new IOException("nft failed");
        }
        opened.addAll(openings);
    }

    @Override
    public InetSocketAddress originalDestination(SocketChannel accepted) {
        return destination;
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        closer.close();
    }
}
