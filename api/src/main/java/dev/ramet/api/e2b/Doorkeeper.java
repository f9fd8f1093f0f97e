package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.api.http.Auditing;
import dev.ramet.api.http.Authentication;
import dev.ramet.workflows.ProblemCode;
import jakarta.ws.rs.core.HttpHeaders;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Finds the credential where E2B's clients put it, and has it checked as any other is. */
@Component
final class Doorkeeper {
    static final String SANDBOX_HEADER = "E2b-Sandbox-Id";
    private static final String USER = Doorkeeper.class.getName();
    private static final String KEY_PREFIX = "e2b_";
    private static final String BASIC = "Basic ";
    private static final int MAX_ID_BYTES = 255;

    private final Authentication authentication;
    private final Auditing auditing;
    private final Access access;
    private final PreviewHosts hosts;

    Doorkeeper(Authentication authentication, Auditing auditing, Access access, PreviewHosts hosts) {
        this.authentication = authentication;
        this.auditing = auditing;
        this.access = access;
        this.hosts = hosts;
    }

    void admit(Route route, Call call) {
        boolean isControl = route.style() == Route.Style.CONTROL;
        String name = isControl ? "X-API-Key" : "X-Access-Token";
        String credential = call.header(name);
        if (credential == null && route.style() == Route.Style.CONTEXT) {
            credential = inPlaceOfTrafficToken(call);
        }
        String authorization = requireNonNullElse(call.header(HttpHeaders.AUTHORIZATION), "");
        if (authorization.startsWith(BASIC)) {
            call.request.setProperty(USER, authorization.substring(BASIC.length()));
        }
        if (credential != null) {
            call.request.getHeaders().putSingle(HttpHeaders.AUTHORIZATION, "Bearer " + inRametsForm(credential));
        }
        Caller caller;
        try {
            caller = authentication.admitTenant(call.request);
        } catch (ProblemException refusal) {
            throw credential == null && refusal.code() == ProblemCode.UNAUTHORIZED
                    ? new ProblemException(
                            ProblemCode.UNAUTHORIZED, "Send a valid credential as the header " + name + ".")
                    : refusal;
        }
        String target =
                isControl ? call.id : Limits.requiredText(SANDBOX_HEADER, call.header(SANDBOX_HEADER), MAX_ID_BYTES);
        if (!target.isEmpty()) {
            call.target = auditing.sandboxTarget(caller.tenantId(), Limits.text("id", target, MAX_ID_BYTES));
        }
        caller.requireScopeOrApiKey(route.scope());
    }

    /** The account that a Connect call names. It comes as Basic authentication, and proves nothing. */
    static @Nullable String userOf(Call call) {
        if (!(call.request.getProperty(USER) instanceof String encoded)) {
            return null;
        }
        String pair = new String(Limits.base64(HttpHeaders.AUTHORIZATION, encoded), UTF_8);
        String user = pair.contains(":") ? pair.substring(0, pair.indexOf(':')) : pair;
        return user.isEmpty() ? null : user;
    }

    /** Every API key has both forms, so none has to be issued again. */
    private static String inRametsForm(String credential) {
        return credential.startsWith(KEY_PREFIX) ? "ramet_" + credential.substring(KEY_PREFIX.length()) : credential;
    }

    /** The sandbox's own token, which goes no further than this request. */
    private @Nullable String inPlaceOfTrafficToken(Call call) {
        String sandboxId = requireNonNullElse(call.header(SANDBOX_HEADER), "");
        return hosts.tenantOpenedBy(sandboxId, requireNonNullElse(call.header("E2B-Traffic-Access-Token"), ""))
                .map(tenantId ->
                        access.tokensShownTo(new Caller(tenantId, null)).apply(sandboxId))
                .orElse(null);
    }
}
