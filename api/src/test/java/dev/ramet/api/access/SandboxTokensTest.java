package dev.ramet.api.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.credentials.SigningKeys;
import dev.ramet.activities.identity.Sealer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SandboxTokensTest extends WithCatalog {
    private static final String SANDBOX = "sbjftwyyz3slztgwhe2glz";
    private static final String FORK = "sb2gvpx65ykwj7iypvwnvo";
    private static final Caller OWNER = new Caller(Tenants.DEFAULT, null);
    private static final Duration HOUR = Duration.ofHours(1);

    private SigningKeys keys;
    private SandboxTokens tokens;

    @BeforeEach
    void start() {
        restartWith("a");
    }

    @Test
    void aReleasedTokenOutlivesTheSealingOfItsKey() {
        String released = "rst1_skeaa7npwxiofyjoc3buw5_" + SANDBOX
                + "_54eb3a65200a4f54a2a073ee27a7320569a52fab1f02b7c17aa6aea832f84165";
        catalog.database().update("""
                INSERT INTO signing_keys (key_id, tenant_id, secret, created_at_millis)
                VALUES ('skeaa7npwxiofyjoc3buw5', 'default', 'not-a-secret', 0)
                """);

        restartWith("a");
        restartWith("a");

        assertThat(tokens.verify(released).grant().scopes()).isEqualTo(Scope.STANDARD);
        assertThat(ownToken()).isEqualTo(released);
        assertThat(catalog.database()
                        .sql("SELECT secret FROM signing_keys")
                        .query(String.class)
                        .single())
                .doesNotContain("not-a-secret");
    }

    @Test
    void noPartOfATokenCanBeChanged() {
        String token = issue(Set.of(Scope.INFO));
        String[] parts = token.split("_", -1);
        catalog.tenants().add("other");

        for (String forged : List.of(
                token.replace(SANDBOX, FORK),
                token.replace("_info_", "_info.exec_"),
                token.replace("_info_", "_info.info_"),
                token.replace("_info_", "_root_"),
                token.replace(parts[4], "9" + parts[4]),
                token.replace(parts[1], keys.current("other").keyId()),
                token.replace(parts[5], "0".repeat(64)),
                token.replace("rst2", "rst1"),
                String.join("_", "rst1", parts[1], parts[2], parts[5]))) {
            assertRefused(forged, "not valid");
        }
    }

    @Test
    void aTokenEndsAtItsExpiry() {
        String token = issue(Set.of(Scope.EXEC));

        pass(HOUR.minusMillis(1));
        assertThat(tokens.verify(token).sandboxId()).isEqualTo(SANDBOX);
        pass(Duration.ofMillis(1));
        assertRefused(token, "expired");
    }

    @Test
    void aHolderIsShownNothingWiderOrLongerLived() {
        String token = issue(Set.of(Scope.INFO, Scope.FORK));
        pass(Duration.ofMinutes(30));
        Caller holder = tokens.verify(token);

        String forks = tokens.shownTo(holder).apply(FORK);

        assertThat(tokens.shownTo(holder).apply(SANDBOX)).isEqualTo(token);
        assertThat(tokens.verify(forks).grant().scopes()).containsOnly(Scope.INFO, Scope.FORK);
        pass(Duration.ofMinutes(30));
        assertRefused(forks, "expired");
    }

    @Test
    void aRotationEndsOlderTokensAndAllThatTheyObtainedInItsGrace() {
        String old = ownToken();
        keys.rotate(Tenants.DEFAULT, HOUR);
        String second = ownToken();
        keys.rotate(Tenants.DEFAULT, Duration.ofDays(1));
        String obtained = tokens.shownTo(tokens.verify(old)).apply(FORK);

        pass(HOUR);

        assertRefused(old, "rotated");
        assertRefused(obtained, "rotated");
        assertThat(tokens.verify(second).sandboxId()).isEqualTo(SANDBOX);
        keys.rotate(Tenants.DEFAULT, Duration.ZERO);
        assertRefused(second, "rotated");
        assertThat(tokens.verify(ownToken()).sandboxId()).isEqualTo(SANDBOX);
    }

    @Test
    void aWrongSecretsKeyCostsTokensOnlyUntilTheRightOneIsBack() {
        String token = ownToken();

        restartWith("b");
        assertRefused(token, "not valid");
        assertThat(tokens.verify(ownToken()).sandboxId()).isEqualTo(SANDBOX);

        restartWith("a");
        assertThat(ownToken()).isEqualTo(token);
    }

    private void restartWith(String secretsKey) {
        keys = new SigningKeys(
                catalog.database(), new Sealer(secretsKey.repeat(32).getBytes(UTF_8)), clock);
        tokens = new SandboxTokens(keys, clock);
    }

    private String ownToken() {
        return tokens.shownTo(OWNER).apply(SANDBOX);
    }

    private String issue(Set<Scope> scopes) {
        return tokens.issue(Tenants.DEFAULT, SANDBOX, scopes, HOUR).token();
    }

    private void assertRefused(String token, String cause) {
        assertThatThrownBy(() -> tokens.verify(token), token)
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(cause);
    }
}
