package dev.ramet.proto.trust;

import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;

/**
 * The channel from api to hostd. Each side derives both sides' keys from the host token, proves that it holds its own,
 * and accepts only the other's. The token itself is never sent.
 */
public final class MutualTls {
    private MutualTls() {}

    public static ChannelCredentials forApi(String hostToken) {
        return TlsChannelCredentials.newBuilder()
                .keyManager(RoleKey.ofApi(hostToken).keyManagers())
                .trustManager(new PinnedKey(RoleKey.ofHostd(hostToken).publicKey()))
                .build();
    }

    public static ServerCredentials forHostd(String hostToken) {
        return TlsServerCredentials.newBuilder()
                .keyManager(RoleKey.ofHostd(hostToken).keyManagers())
                .trustManager(new PinnedKey(RoleKey.ofApi(hostToken).publicKey()))
                .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
                .build();
    }
}
