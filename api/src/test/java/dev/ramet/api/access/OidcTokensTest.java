package dev.ramet.api.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.Actor;
import dev.ramet.workflows.ProblemCode;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Date;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OidcTokensTest extends WithCatalog {
    private final AtomicInteger fetches = new AtomicInteger();
    private volatile List<JWK> published;
    private volatile boolean down;
    private volatile String discovery;
    private HttpServer provider;
    private String issuer;
    private ECKey key;
    private OidcTokens tokens;

    @BeforeEach
    void startProvider() throws Exception {
        key = newKey("first");
        published = List.of(key);
        provider = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        issuer = "http://127.0.0.1:" + provider.getAddress().getPort() + "/realm";
        discovery = "{\"issuer\": \"%s\", \"jwks_uri\": \"%s/keys\"}".formatted(issuer, issuer);
        serve("/realm/.well-known/openid-configuration", () -> {
            fetches.incrementAndGet();
            return discovery;
        });
        serve("/realm/keys", () -> new JWKSet(published).toString());
        provider.start();
        tokens = new OidcTokens(new OidcTokens.Provider(issuer, "ramet", "org"), catalog.tenants(), clock);
    }

    @AfterEach
    void stopProvider() {
        provider.stop(0);
    }

    @Test
    void aGoodTokenActsForItsTenant() throws Exception {
        RSAKey rsa = new RSAKeyGenerator(2048).keyID("rsa").generate();
        published = List.of(key, rsa);

        for (String token :
                List.of(signed(key, claims()), sign(JWSAlgorithm.RS256, "rsa", new RSASSASigner(rsa), claims()))) {
            assertThat(tokens.verify(token))
                    .isEqualTo(new Identity(new Caller("default", null), new Actor(Actor.Kind.OIDC, "ada")));
            assertThat(tokens.isAddressedToUs(token)).isTrue();
        }
        assertThat(fetches).hasValue(1);
    }

    @Test
    void everyClaimIsChecked() throws Exception {
        assertRefused(signed(key, claims().issuer(issuer + "2")), "issuer");
        assertThat(fetches).hasValue(0);
        assertRefused(signed(key, claims().audience("another")), "aud");
        assertRefused(signed(key, claims().audience(List.of())), "aud");
        assertRefused(signed(key, claims().expirationTime(Date.from(now.minusSeconds(6)))), "Expired");
        assertRefused(signed(key, claims().expirationTime(null)), "exp");
        assertRefused(signed(key, claims().expirationTime(null).serializeNullClaims(true)), "exp");
        assertRefused(signed(key, claims().notBeforeTime(Date.from(now.plusSeconds(6)))), "before use");
        assertRefused(signed(key, claims().subject(null)), "sub");
        assertRefused(signed(key, claims().claim("org", List.of("default"))), "claim org");
        assertRefused(signed(key, claims().claim("org", "nobody")), "no tenant 'nobody'");
        assertThat(tokens.isAddressedToUs(signed(key, claims().audience("another"))))
                .isFalse();
    }

    @Test
    void onlyTheProvidersSignatureCounts() throws Exception {
        assertRefused(signed(newKey("first"), claims()), "Invalid signature");
        assertRefused(new PlainJWT(claims().build()).serialize(), "not a signed JWT");
        assertRefused(
                sign(
                        JWSAlgorithm.HS256,
                        "first",
                        new MACSigner(key.toPublicKey().getEncoded()),
                        claims()),
                "algorithm");
        for (String rubbish : List.of(
                ".", "a.b.c", "bnVsbA.e30.AA", "eyJhbGciOiJFUzI1NiJ9.bnVsbA.AA", "eyJhbGciOiJFUzI1NiJ9.W10.AA")) {
            assertRefused(rubbish, "not valid");
            assertThat(tokens.isAddressedToUs(rubbish)).isFalse();
        }
    }

    @Test
    void aNewKeyWorksAtOnceAndAWithdrawnOneStops() throws Exception {
        ECKey second = newKey("second");
        assertAccepted(key);

        published = List.of(key, second);
        assertAccepted(second);

        published = List.of(second);
        pass(ProviderKeys.FRESH_FOR);
        assertRefused(signed(key, claims()), "no matching key");
    }

    @Test
    void unknownKeysCostTheProviderLittle() throws Exception {
        String stranger = signed(newKey("unknown"), claims());

        for (int attempt = 0; attempt < 30; attempt++) {
            assertRefused(stranger, "no matching key");
        }
        assertAccepted(key);
        assertThat(fetches).hasValue(ProviderKeys.FETCH_BURST);
    }

    @Test
    void anOutageIsRiddenOutAndThenUnavailable() throws Exception {
        assertAccepted(key);
        down = true;

        pass(ProviderKeys.FRESH_FOR);
        assertAccepted(key);
        assertUnavailable(newKey("unknown"));
        pass(ProviderKeys.USABLE_FOR);
        for (int attempt = 0; attempt <= ProviderKeys.FETCH_BURST; attempt++) {
            assertUnavailable(key);
        }

        down = false;
        pass(ProviderKeys.FETCH_INTERVAL);
        assertAccepted(key);
    }

    @Test
    void keysComeOnlyFromTheIssuerAndOverASafeChannel() throws Exception {
        String good = discovery;
        for (String bad : List.of(
                good.replaceFirst("realm", "other"), "{\"issuer\": \"%s\"}".formatted(issuer), "null", "<html>")) {
            discovery = bad;
            assertUnavailable(key);
        }
        assertThatThrownBy(() -> new ProviderKeys("http://login.test", clock)).hasMessageContaining("https");
    }

    private JWTClaimsSet.Builder claims() {
        return new JWTClaimsSet.Builder()
                .issuer(issuer)
                .audience(List.of("console", "ramet"))
                .subject("ada")
                .expirationTime(Date.from(now.plusSeconds(30)))
                .claim("org", "default");
    }

    private void assertAccepted(ECKey signer) throws JOSEException {
        assertThat(tokens.verify(signed(signer, claims())).caller().tenantId()).isEqualTo("default");
    }

    private void assertRefused(String token, String cause) {
        assertThatThrownBy(() -> tokens.verify(token), token)
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(cause);
    }

    private void assertUnavailable(ECKey signer) throws JOSEException {
        String token = signed(signer, claims());
        assertThatThrownBy(() -> tokens.verify(token))
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        problem -> assertThat(problem.code()).isEqualTo(ProblemCode.UNAVAILABLE));
    }

    private void serve(String path, Supplier<String> content) {
        provider.createContext(path, exchange -> {
            try (exchange) {
                byte[] body = content.get().getBytes(UTF_8);
                exchange.sendResponseHeaders(down ? 503 : 200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
    }

    private static ECKey newKey(String id) throws JOSEException {
        return new ECKeyGenerator(Curve.P_256).keyID(id).generate();
    }

    private static String signed(ECKey signer, JWTClaimsSet.Builder claims) throws JOSEException {
        return sign(JWSAlgorithm.ES256, signer.getKeyID(), new ECDSASigner(signer), claims);
    }

    private static String sign(JWSAlgorithm algorithm, String keyId, JWSSigner signer, JWTClaimsSet.Builder claims)
            throws JOSEException {
        SignedJWT token =
                new SignedJWT(new JWSHeader.Builder(algorithm).keyID(keyId).build(), claims.build());
        token.sign(signer);
        return token.serialize();
    }
}
