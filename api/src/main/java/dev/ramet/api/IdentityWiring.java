package dev.ramet.api;

import dev.ramet.activities.audit.Audit;
import dev.ramet.activities.audit.DirectStarts;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.credentials.ApiKeys;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.activities.credentials.SigningKeys;
import dev.ramet.activities.identity.RelayTokens;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.api.access.OidcTokens;
import dev.ramet.api.access.Operator;
import dev.ramet.api.access.RateLimits;
import dev.ramet.api.access.SandboxTokens;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import dev.ramet.api.tenants.AuditResource;
import dev.ramet.api.tenants.KeysResource;
import dev.ramet.api.tenants.ServerAuditResource;
import dev.ramet.api.tenants.SigningKeysResource;
import dev.ramet.api.tenants.TenantsResource;
import dev.ramet.api.tenants.TokensResource;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds credentials, rate limits and the audit log. */
@Configuration(proxyBeanMethods = false)
class IdentityWiring {
    private static final InstantSource CLOCK = InstantSource.system();

    @Bean
    Sealer sealer(Settings settings) throws IOException {
        return new Sealer(settings.readSecretsKey());
    }

    @Bean
    RelayTokens relayTokens(Sealer sealer) {
        return new RelayTokens(sealer);
    }

    @Bean
    ApiKeys apiKeys(Catalog catalog) {
        return new ApiKeys(catalog, CLOCK);
    }

    @Bean
    SigningKeys signingKeys(Catalog catalog, Sealer sealer) {
        return new SigningKeys(catalog.database(), sealer, CLOCK);
    }

    @Bean
    SandboxTokens sandboxTokens(SigningKeys keys) {
        return new SandboxTokens(keys, CLOCK);
    }

    @Bean
    @Nullable
    OidcTokens oidcTokens(Settings settings, Catalog catalog) {
        return settings.oidcProvider()
                .map(provider -> new OidcTokens(provider, catalog.tenants(), CLOCK))
                .orElse(null);
    }

    @Bean
    Operator operator(Settings settings) throws IOException {
        return new Operator(settings.readOperatorKey());
    }

    @Bean
    RateLimits rateLimits(Catalog catalog) {
        return new RateLimits(catalog, CLOCK);
    }

    @Bean
    Replies replies(Catalog catalog, Sealer sealer) {
        return new Replies(catalog.database(), sealer, CLOCK);
    }

    @Bean
    Audit audit(Catalog catalog) {
        return new Audit(catalog.database(), CLOCK);
    }

    @Bean
    WorkerPart directStarts(Audit audit) {
        return new DirectStarts(audit);
    }

    @Bean
    RestResources identityResources() {
        return new RestResources(Set.of(
                TenantsResource.class,
                KeysResource.class,
                TokensResource.class,
                SigningKeysResource.class,
                AuditResource.class,
                ServerAuditResource.class));
    }

    @Bean
    UpkeepJob auditFlush(Audit audit) {
        return UpkeepJob.onEveryReplica("Storing audit events", Duration.ofSeconds(1), audit::flush);
    }

    @Bean
    UpkeepJob identityPruning(Settings settings, Audit audit, SigningKeys keys, Replies replies) {
        return new UpkeepJob("Pruning old audit events, signing keys and replies", Duration.ofHours(1), () -> {
            audit.prune(Duration.ofDays(settings.auditRetentionDays()));
            keys.prune();
            replies.prune();
        });
    }
}
