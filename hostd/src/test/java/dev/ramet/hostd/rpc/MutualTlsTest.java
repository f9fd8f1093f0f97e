package dev.ramet.hostd.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.proto.host.DescribeRequest;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.HostGrpc;
import dev.ramet.proto.trust.MutualTls;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.Test;

/** Each impostor trusts its victim, so that only the victim's own check stands in its way. */
class MutualTlsTest {
    private static final String TOKEN = "the-host-token-of-this-test";
    private static final TlsChannelCredentials API = (TlsChannelCredentials) MutualTls.forApi(TOKEN);
    private static final TlsServerCredentials HOSTD = (TlsServerCredentials) MutualTls.forHostd(TOKEN);

    private final AtomicInteger callsSeen = new AtomicInteger();

    @Test
    void twoHoldersOfTheTokenTalk() throws IOException {
        assertThat(call(MutualTls.forApi(TOKEN), MutualTls.forHostd(TOKEN))).isEqualTo(Status.Code.OK);
        assertThat(call(client(API.getKeyManagers()), server(HOSTD.getKeyManagers())))
                .isEqualTo(Status.Code.OK);
        assertThat(callsSeen).hasValue(2);
    }

    @Test
    void hostdServesNoImpostor() throws IOException {
        for (ChannelCredentials impostor : List.of(
                client(((TlsChannelCredentials) MutualTls.forApi("another token")).getKeyManagers()),
                client(HOSTD.getKeyManagers()),
                TlsChannelCredentials.newBuilder()
                        .trustManager(API.getTrustManagers().toArray(TrustManager[]::new))
                        .build(),
                InsecureChannelCredentials.create())) {
            assertThat(call(impostor, HOSTD)).isNotEqualTo(Status.Code.OK);
        }
        assertThat(callsSeen).hasValue(0);
    }

    @Test
    void apiTellsAnImpostorNothing() throws IOException {
        for (ServerCredentials impostor : List.of(
                server(((TlsServerCredentials) MutualTls.forHostd("another token")).getKeyManagers()),
                server(API.getKeyManagers()),
                InsecureServerCredentials.create())) {
            assertThat(call(API, impostor)).isEqualTo(Status.Code.UNAVAILABLE);
        }
        assertThat(callsSeen).hasValue(0);
    }

    private static ChannelCredentials client(List<KeyManager> identity) {
        return TlsChannelCredentials.newBuilder()
                .keyManager(identity.toArray(KeyManager[]::new))
                .trustManager(API.getTrustManagers().toArray(TrustManager[]::new))
                .build();
    }

    private static ServerCredentials server(List<KeyManager> identity) {
        return TlsServerCredentials.newBuilder()
                .keyManager(identity.toArray(KeyManager[]::new))
                .build();
    }

    private Status.Code call(ChannelCredentials client, ServerCredentials host) throws IOException {
        Server server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), host)
                .addService(new HostGrpc.HostImplBase() {
                    @Override
                    public void describe(DescribeRequest request, StreamObserver<HostDescription> reply) {
                        callsSeen.incrementAndGet();
                        reply.onNext(HostDescription.getDefaultInstance());
                        reply.onCompleted();
                    }
                })
                .build()
                .start();
        ManagedChannel channel = Grpc.newChannelBuilderForAddress("127.0.0.1", server.getPort(), client)
                .build();
        try {
            var _ = HostGrpc.newBlockingStub(channel).describe(DescribeRequest.getDefaultInstance());
            return Status.Code.OK;
        } catch (StatusRuntimeException refusal) {
            return refusal.getStatus().getCode();
        } finally {
            channel.shutdownNow();
            server.shutdownNow();
        }
    }
}
