package dev.ramet.hostd.gateway.secrets;

import static io.netty.handler.codec.http.HttpHeaderNames.ACCEPT_ENCODING;
import static io.netty.handler.codec.http.HttpHeaderNames.ACCEPT_RANGES;
import static io.netty.handler.codec.http.HttpHeaderNames.ALT_SVC;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_ENCODING;

import com.google.common.base.Ascii;
import dev.ramet.hostd.gateway.http.Filter;
import dev.ramet.hostd.gateway.http.Refusal;
import dev.ramet.hostd.gateway.policy.Permissions;
import dev.ramet.hostd.gateway.policy.Policy;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;

/** Puts one host's secrets into a request, and keeps them out of its response. */
public final class SecretHeaders {
    /** A range could cut an echoed value into parts that nothing recognises. The others can choose another site. */
    private static final List<String> DROPPED =
            List.of("range", "if-range", "request-range", "forwarded", "x-forwarded-host");

    private final Permissions permissions;
    private final String host;
    /** What this request carried, which stays hidden after its secret has changed. */
    private final List<Swap> sent;

    private Policy seen;
    private List<Swap> hidden;

    /** Rewrites the request. */
    public SecretHeaders(Permissions permissions, String host, HttpRequest request) throws Refusal {
        this.permissions = permissions;
        this.host = host;
        seen = permissions.policy();
        List<Swap> secrets = secretsOf(seen).toList();
        if (secrets.isEmpty()) {
            throw Refusal.badGateway("has no secret for " + host + " any more. Connect again.");
        }
        DROPPED.forEach(request.headers()::remove);
        request.headers().set(ACCEPT_ENCODING, HttpHeaderValues.IDENTITY);
        List<Swap> credentials = new Injection(secrets).apply(request.headers());
        sent = Stream.concat(credentials.stream(), secrets.stream().flatMap(Swap::echoes))
                .toList();
        hidden = sent;
    }

    /** Rewrites a response's head, and returns the filter for its body. */
    public Filter redact(HttpResponse response) throws Refusal {
        if (!response.headers().getAll(CONTENT_ENCODING).stream()
                .allMatch(coding -> coding.isEmpty() || Ascii.equalsIgnoreCase(coding, "identity"))) {
            throw Refusal.badGateway("asked " + host
                    + " for an uncompressed response, and got one that it cannot check for echoed secrets.");
        }
        response.headers().remove(ACCEPT_RANGES).remove(ALT_SVC);
        Redactor redactor = new Redactor(this::hidden);
        redactor.redact(response);
        return redactor;
    }

    private List<Swap> hidden() {
        Policy current = permissions.policy();
        if (!current.equals(seen)) {
            seen = current;
            hidden = Stream.concat(sent.stream(), secretsOf(current).flatMap(Swap::echoes))
                    .distinct()
                    .toList();
        }
        return hidden;
    }

    private Stream<Swap> secretsOf(Policy policy) {
        // A server drops the space around a header's value, and would echo the rest.
        return policy.secretsFor(host).stream()
                .map(secret -> Swap.of(secret.getValue().trim(), secret.getPlaceholder()));
    }
}
