package dev.ramet.activities.network;

import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.identity.RelayTokens;
import dev.ramet.proto.host.ApiAccess;
import dev.ramet.proto.host.InjectedSecret;
import dev.ramet.proto.host.NetworkSettings;
import java.util.function.Function;

/** Puts a sandbox's network settings as its host takes them. They hold secrets, and must not be logged. */
public final class HostSettings {
    private final Vault vault;
    private final RelayTokens tokens;
    private final String apiUrl;

    /** {@code apiUrl} is where hosts reach the public API. */
    public HostSettings(Vault vault, RelayTokens tokens, String apiUrl) {
        this.vault = vault;
        this.tokens = tokens;
        this.apiUrl = apiUrl;
    }

    public NetworkSettings of(Sandbox sandbox) {
        return like(sandbox).apply(sandbox.sandboxId());
    }

    /** The model's settings for each sandbox that has the same, by its id. The secrets are opened once for all. */
    public Function<String, NetworkSettings> like(Sandbox model) {
        NetworkSettings common = withoutApiAccess(model);
        if (!model.spec().network().apiAccess()) {
            return _ -> common;
        }
        return sandboxId -> common.toBuilder()
                .setApiAccess(
                        ApiAccess.newBuilder().setUrl(apiUrl).setToken(tokens.tokenFor(model.tenantId(), sandboxId)))
                .build();
    }

    private NetworkSettings withoutApiAccess(Sandbox sandbox) {
        Network network = sandbox.spec().network();
        NetworkSettings.Builder settings = NetworkSettings.newBuilder()
                .setRevision(sandbox.networkRevision())
                .setOpen(network.egress().open())
                .addAllAllow(network.egress().allow());
        network.secrets()
                .forEach((variable, secret) -> settings.addSecrets(InjectedSecret.newBuilder()
                        .setName(variable)
                        .setPlaceholder(Network.placeholder(sandbox.tenantId(), variable))
                        .setValue(vault.valueOf(sandbox.tenantId(), secret))
                        .addAllHosts(secret.hosts())));
        if (!network.secrets().isEmpty()) {
            settings.setAuthority(vault.authorityOf(sandbox.tenantId()));
        }
        return settings.build();
    }
}
