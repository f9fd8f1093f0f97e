package dev.ramet.api.access;

import static java.util.Objects.requireNonNullElse;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.DefaultJOSEObjectTypeVerifier;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import com.nimbusds.jwt.proc.DefaultJWTProcessor;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.Actor;
import dev.ramet.activities.catalog.Tenants;
import java.text.ParseException;
import java.time.InstantSource;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Verifies the bearer tokens of one OpenID Connect provider. */
public final class OidcTokens {
    private static final int CLOCK_SKEW_SECONDS = 5;
    private static final int MAX_TEXT_CHARS = 255;

    private final Provider provider;
    private final Tenants tenants;
    private final DefaultJWTProcessor<SecurityContext> processor = new DefaultJWTProcessor<>();

    public record Provider(String issuer, String audience, String tenantClaim) {}

    /** Fetches nothing yet, so api starts while the provider is down. */
    public OidcTokens(Provider provider, Tenants tenants, InstantSource clock) {
        this.provider = provider;
        this.tenants = tenants;
        // With a symmetric algorithm, anyone could sign with the published key as the secret.
        Set<JWSAlgorithm> asymmetric = new HashSet<>(JWSAlgorithm.Family.RSA);
        asymmetric.addAll(List.of(JWSAlgorithm.ES256, JWSAlgorithm.ES384, JWSAlgorithm.ES512));
        processor.setJWSKeySelector(
                new JWSVerificationKeySelector<>(asymmetric, new ProviderKeys(provider.issuer(), clock)));
        processor.setJWSTypeVerifier(new DefaultJOSEObjectTypeVerifier<>(
                JOSEObjectType.JWT, new JOSEObjectType("at+jwt"), new JOSEObjectType("application/at+jwt"), null));
        var claims = new DefaultJWTClaimsVerifier<SecurityContext>(provider.audience(), null, Set.of("sub", "exp")) {
            @Override
            protected Date currentTime() {
                return Date.from(clock.instant());
            }
        };
        claims.setMaxClockSkew(CLOCK_SKEW_SECONDS);
        processor.setJWTClaimsSetVerifier(claims);
    }

    /** What the token says of itself, unverified. */
    boolean isAddressedToUs(String token) {
        try {
            JWTClaimsSet claims = parse(token).getJWTClaimsSet();
            return provider.issuer().equals(claims.getIssuer())
                    && claims.getAudience().contains(provider.audience());
        } catch (ParseException | Refusal _) {
            return false;
        }
    }

    Identity verify(String token) {
        JWTClaimsSet claims = verifiedClaims(token);
        if (claims.getSubject() == null || claims.getExpirationTime() == null) {
            throw refusal("its sub or exp is null");
        }
        if (!(claims.getClaim(provider.tenantClaim()) instanceof String tenantId)) {
            throw refusal("its claim %s must be a string that names a tenant".formatted(provider.tenantClaim()));
        }
        if (!tenants.exists(tenantId)) {
            throw refusal("there is no tenant " + ProblemException.quote(tenantId));
        }
        return new Identity(
                new Caller(tenantId, null),
                new Actor(Actor.Kind.OIDC, ProblemException.abridge(claims.getSubject(), MAX_TEXT_CHARS)));
    }

    private JWTClaimsSet verifiedClaims(String token) {
        SignedJWT parsed = parse(token);
        try {
            // Ahead of the signature, so that another provider's token costs this one no request.
            if (!provider.issuer().equals(parsed.getJWTClaimsSet().getIssuer())) {
                throw refusal("it is from another issuer");
            }
            return processor.process(parsed, null);
        } catch (ParseException | BadJOSEException | JOSEException e) {
            throw refusal(
                    ProblemException.abridge(requireNonNullElse(e.getMessage(), "it is malformed"), MAX_TEXT_CHARS));
        }
    }

    private static SignedJWT parse(String token) {
        try {
            return SignedJWT.parse(token);
        } catch (ParseException | RuntimeException _) {
            // The parser lets unchecked exceptions out for some headers, such as "null".
            throw refusal("it is not a signed JWT");
        }
    }

    private static Refusal refusal(String cause) {
        return new Refusal("The OIDC token is not valid: " + cause + ".");
    }
}
