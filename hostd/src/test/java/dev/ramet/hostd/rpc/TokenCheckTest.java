package dev.ramet.hostd.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.ramet.proto.host.DescribeRequest;
import dev.ramet.proto.host.HostGrpc;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenCheckTest {
    /** The service implements nothing, so UNIMPLEMENTED means that the call got through. */
    @ParameterizedTest
    @CsvSource({
        "Bearer secret, UNIMPLEMENTED",
        "Bearer secre, UNAUTHENTICATED",
        "secret, UNAUTHENTICATED",
        ", UNAUTHENTICATED"
    })
    void onlyTheTokenGetsThrough(String authorization, Status.Code expected) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(loopback, 0))
                .addService(new HostGrpc.HostImplBase() {})
                .intercept(new TokenCheck("secret"))
                .build()
                .start();
        Metadata headers = new Metadata();
        if (authorization != null) {
            headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), authorization);
        }
        ManagedChannel channel = ManagedChannelBuilder.forAddress(loopback.getHostAddress(), server.getPort())
                .usePlaintext()
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
        try {
            StatusRuntimeException refusal = assertThrows(
                    StatusRuntimeException.class,
                    () -> HostGrpc.newBlockingStub(channel).describe(DescribeRequest.getDefaultInstance()));
            assertThat(refusal.getStatus().getCode()).isEqualTo(expected);
        } finally {
            channel.shutdownNow();
            server.shutdownNow();
        }
    }
}
