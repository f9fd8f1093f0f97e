package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.credentials.SigningKeys;
import dev.ramet.activities.identity.SigningKey;
import dev.ramet.activities.preview.Preview;
import dev.ramet.activities.preview.PreviewToken;
import dev.ramet.api.preview.EveryPort;
import dev.ramet.api.preview.proxy.PreviewDirectory;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** E2B's hosts, {@code PORT-SANDBOX_ID}. Each port has one, but only in a sandbox that E2B's API has made or joined. */
@Component
final class PreviewHosts implements PreviewDirectory, EveryPort {
    private static final Pattern ID = Pattern.compile("[a-z0-9]+");
    private static final Pattern LABEL = Pattern.compile("([1-9][0-9]{0,4})-(" + ID.pattern() + ")");
    private static final int MAX_PORT = 65_535;

    private final Sandboxes sandboxes;
    private final TermsTable table;
    private final SigningKeys keys;

    PreviewHosts(Catalog catalog, TermsTable table, SigningKeys keys) {
        this.sandboxes = catalog.sandboxes();
        this.table = table;
        this.keys = keys;
    }

    /** The traffic token. It is for visitors, and so is none of the sandbox's own tokens, but it ends when they do. */
    PreviewToken tokenOf(Sandbox sandbox) {
        return sign(keys.current(sandbox.tenantId()), sandbox);
    }

    Optional<String> tenantOpenedBy(String sandboxId, String token) {
        return Optional.of(sandboxId)
                .filter(ID.asMatchPredicate())
                .flatMap(sandboxes::find)
                .filter(sandbox -> tokensInForce(sandbox)
                        .anyMatch(valid -> MessageDigest.isEqual(valid.text().getBytes(UTF_8), token.getBytes(UTF_8))))
                .map(Sandbox::tenantId);
    }

    @Override
    public Optional<Preview> find(String label) {
        Matcher parts = LABEL.matcher(label);
        if (!parts.matches() || Integer.parseInt(parts.group(1)) > MAX_PORT) {
            return Optional.empty();
        }
        String sandboxId = parts.group(2);
        return table.find(sandboxId)
                .flatMap(terms -> sandboxes
                        .find(sandboxId)
                        .filter(sandbox -> sandbox.state() != Sandbox.State.DESTROYED)
                        .map(sandbox -> new Preview(
                                sandbox.tenantId(),
                                sandboxId,
                                Integer.parseInt(parts.group(1)),
                                terms.isPublic(),
                                Boolean.TRUE.equals(sandbox.timers().autoResume()),
                                false,
                                sandbox.createdAt(),
                                tokensInForce(sandbox).map(PreviewToken::digest).toList())));
    }

    @Override
    public Optional<Boolean> isPublicIn(String sandboxId) {
        return table.find(sandboxId).map(Terms::isPublic);
    }

    private Stream<PreviewToken> tokensInForce(Sandbox sandbox) {
        return keys.inForce(sandbox.tenantId()).stream().map(key -> sign(key, sandbox));
    }

    private static PreviewToken sign(SigningKey key, Sandbox sandbox) {
        return new PreviewToken("rtt1_" + key.sign("rtt1", key.tenantId(), sandbox.sandboxId()));
    }
}
