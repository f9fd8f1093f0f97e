package dev.ramet.activities.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.proto.host.CertificateAuthority;
import dev.ramet.workflows.ProblemCode;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VaultTest extends OnEachEngine {
    private static final String TENANT = "default";
    private static final Vault.Plain PLAIN = new Vault.Plain("the-real-value", List.of("one.test"));

    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private Catalog catalog;
    private Vault vault;

    @BeforeEach
    void open(@TempDir Path folder) {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), () -> now);
        catalog.tenants().registerApiKey(TENANT, "test", "key");
        catalog.tenants().registerApiKey("other", "test", "other key");
        vault = vaultUnder("a");
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void underAnotherKeyOnlyTheOldValuesAreLostAndTheOldKeyBringsThemBack() {
        String secretId = vault.store(TENANT, "k", PLAIN);
        CertificateAuthority authority = vault.authorityOf(TENANT);
        Vault rekeyed = vaultUnder("b");

        assertThatThrownBy(() -> valueOf(rekeyed, TENANT, secretId))
                .hasMessageContainingAll(secretId, "secrets key is not the one that sealed it");
        String newId = rekeyed.store(TENANT, "k", PLAIN);
        assertThat(newId).isNotEqualTo(secretId);
        assertThat(valueOf(rekeyed, TENANT, newId)).isEqualTo(PLAIN.value());
        assertThat(rekeyed.authorityOf(TENANT)).isNotEqualTo(authority);

        assertThat(valueOf(vaultUnder("a"), TENANT, secretId)).isEqualTo(PLAIN.value());
        assertThat(vaultUnder("a").authorityOf(TENANT)).isEqualTo(authority).isNotEqualTo(vault.authorityOf("other"));
    }

    @Test
    void aValueOpensOnlyForItsTenantItsIdAndItsHosts() {
        String secretId = vault.store(TENANT, "k", PLAIN);
        String otherId = "se" + "a".repeat(20);

        assertThatThrownBy(() -> vault.valueOf(TENANT, new Network.Secret(secretId, List.of("two.test"))))
                .hasMessageContaining("cannot be opened");
        catalog.database().update("UPDATE secrets SET secret_id = ?", otherId);
        assertThatThrownBy(() -> valueOf(vault, TENANT, otherId)).hasMessageContaining("cannot be opened");
        catalog.database().update("UPDATE secrets SET secret_id = ?, tenant_id = 'other'", secretId);
        assertThatThrownBy(() -> valueOf(vault, "other", secretId)).hasMessageContaining("cannot be opened");
    }

    @Test
    void aKeyStoresOneSecret() {
        assertThat(vault.store(TENANT, "k", PLAIN)).isEqualTo(vault.store(TENANT, "k", PLAIN));

        assertThat(List.of(
                        new Vault.Plain("another-value", PLAIN.hosts()),
                        new Vault.Plain(PLAIN.value(), List.of("two.test"))))
                .allSatisfy(other -> assertThatThrownBy(() -> vault.store(TENANT, "k", other))
                        .hasMessageContaining("different request"));
    }

    @Test
    void aStoredSecretIsErasedSevenDaysAfterItsLastUse() {
        String unused = vault.store(TENANT, "unused", PLAIN);
        String used = vault.store(TENANT, "used", PLAIN);
        catalog.secrets().hold(TENANT, "owner", new NetworkChange(null, Map.of("KEY", used), null));

        assertThat(keptAfter(Duration.ofDays(7).minusMinutes(1), unused)).isTrue();
        assertThat(keptAfter(Duration.ofMinutes(1), unused)).isFalse();
        assertThat(keptAfter(Duration.ofDays(30), used)).isTrue();
        catalog.owners().close(TENANT, "owner", false);
        assertThat(keptAfter(Duration.ofDays(7), used)).isTrue();
        assertThat(keptAfter(Duration.ofHours(1), used)).isFalse();
    }

    @Test
    void aRequestsValueGoesWithItsRefusalButOutlastsAnOutage() {
        assertThat(keptAfter(Duration.ZERO, lendFailing(ProblemCode.CONFLICT))).isFalse();

        String secretId = lendFailing(ProblemCode.UNAVAILABLE);
        assertThat(keptAfter(Duration.ofMinutes(59), secretId)).isTrue();
        assertThat(keptAfter(Duration.ofMinutes(1), secretId)).isFalse();
    }

    private String lendFailing(ProblemCode code) {
        List<String> lent = new ArrayList<>();
        assertThatThrownBy(() -> vault.lend(TENANT, "k", Map.of("KEY", PLAIN), secretIds -> {
                    lent.addAll(secretIds.values());
                    assertThat(keptAfter(Duration.ZERO, lent.getFirst())).isTrue();
                    throw new ProblemException(code, "refused");
                }))
                .hasMessage("refused");
        return lent.getFirst();
    }

    private boolean keptAfter(Duration time, String secretId) {
        now = now.plus(time);
        catalog.secrets().eraseUnused();
        return catalog.secrets().find(TENANT, secretId).isPresent();
    }

    private Vault vaultUnder(String letter) {
        return new Vault(catalog, new Sealer(letter.repeat(32).getBytes(UTF_8)));
    }

    private static String valueOf(Vault vault, String tenantId, String secretId) {
        return vault.valueOf(tenantId, new Network.Secret(secretId, PLAIN.hosts()));
    }
}
