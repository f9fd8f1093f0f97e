package dev.ramet.api;

import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.HandlerRegistry;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;

/** Stands before a Temporal server as a cluster's front end does: mutual TLS, and an API key on every call. */
final class TemporalFront implements AutoCloseable {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
            try {
                return message.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    volatile String apiKey;

    private final ManagedChannel temporal;
    private final Server server;

    /** The identity and the one client that it trusts are each NAME.crt, with NAME.key for the first. */
    TemporalFront(int port, String temporalAddress, Path identity, Path trusted, String apiKey) throws IOException {
        this.apiKey = apiKey;
        temporal = Grpc.newChannelBuilder(temporalAddress, InsecureChannelCredentials.create())
                .build();
        server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
                        TlsServerCredentials.newBuilder()
                                .keyManager(
                                        Path.of(identity + ".crt").toFile(),
                                        Path.of(identity + ".key").toFile())
                                .trustManager(Path.of(trusted + ".crt").toFile())
                                .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
                                .build())
                .fallbackHandlerRegistry(new HandlerRegistry() {
                    @Override
                    public ServerMethodDefinition<?, ?> lookupMethod(String name, String authority) {
                        return relay(MethodDescriptor.newBuilder(BYTES, BYTES)
                                .setType(MethodDescriptor.MethodType.UNARY)
                                .setFullMethodName(name)
                                .build());
                    }
                })
                .build()
                .start();
    }

    @Override
    public void close() throws InterruptedException {
        server.shutdownNow().awaitTermination();
        temporal.shutdownNow();
    }

    private ServerMethodDefinition<byte[], byte[]> relay(MethodDescriptor<byte[], byte[]> method) {
        ServerCallHandler<byte[], byte[]> pass =
                ServerCalls.asyncUnaryCall((request, reply) -> ClientCalls.asyncUnaryCall(
                        temporal.newCall(method, CallOptions.DEFAULT.withWaitForReady()), request, reply));
        return ServerMethodDefinition.create(method, (call, headers) -> {
            if (("Bearer " + apiKey).equals(headers.get(AUTHORIZATION))) {
                return pass.startCall(call, headers);
            }
            call.close(Status.UNAUTHENTICATED, new Metadata());
            return new ServerCall.Listener<>() {};
        });
    }
}
