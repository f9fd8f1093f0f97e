package dev.ramet.api.access;

import static java.util.Objects.requireNonNullElse;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import com.nimbusds.jwt.proc.DefaultJWTProcessor;
import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.text.ParseException;
import java.time.InstantSource;
import java.util.Date;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Verifies that Cloudflare Access let a request through. An assertion is no credential: it names no tenant. */
public final class EdgeAssertions {
    public static final String HEADER = "Cf-Access-Jwt-Assertion";

    private static final String KEYS_PATH = "/cdn-cgi/access/certs";
    private static final int CLOCK_SKEW_SECONDS = 5;
    private static final int MAX_CAUSE_CHARS = 255;

    private final String issuer;
    private final DefaultJWTProcessor<SecurityContext> processor = new DefaultJWTProcessor<>();

    /** Fetches nothing yet, so api starts while the edge is out of reach. */
    public EdgeAssertions(String teamUrl, String audience, InstantSource clock) {
        issuer = teamUrl.replaceFirst("/$", "");
        processor.setJWSKeySelector(
                new JWSVerificationKeySelector<>(JWSAlgorithm.RS256, new ProviderKeys(issuer, KEYS_PATH, clock)));
        // Not sub, which is empty for a service token.
        var claims = new DefaultJWTClaimsVerifier<SecurityContext>(audience, null, Set.of("exp")) {
            @Override
            protected Date currentTime() {
                return Date.from(clock.instant());
            }
        };
        claims.setMaxClockSkew(CLOCK_SKEW_SECONDS);
        processor.setJWTClaimsSetVerifier(claims);
    }

    /** Throws {@code unauthorized}, or {@code unavailable} while the edge's keys cannot be had. */
    public void require(@Nullable String assertion) {
        if (assertion == null) {
            throw refusal("the header " + HEADER + " is missing, so Cloudflare Access does not protect this host name");
        }
        SignedJWT parsed = parse(assertion);
        try {
            JWTClaimsSet claims = parsed.getJWTClaimsSet();
            // Ahead of the signature, so that another team's assertion costs no request.
            if (!issuer.equals(claims.getIssuer())) {
                throw refusal("it is from another issuer");
            }
            if (processor.process(parsed, null).getExpirationTime() == null) {
                throw refusal("its exp is null");
            }
        } catch (ParseException | BadJOSEException | JOSEException e) {
            throw refusal(
                    ProblemException.abridge(requireNonNullElse(e.getMessage(), "it is malformed"), MAX_CAUSE_CHARS));
        }
    }

    private static SignedJWT parse(String assertion) {
        try {
            return SignedJWT.parse(assertion);
        } catch (ParseException | RuntimeException _) {
            // The parser lets unchecked exceptions out for some headers, such as "null".
            throw refusal("it is not a signed JWT");
        }
    }

    private static ProblemException refusal(String cause) {
        return new ProblemException(ProblemCode.UNAUTHORIZED, "The edge's assertion is not valid: " + cause + ".");
    }
}
