package dev.ramet.api.preview.proxy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.preview.Preview;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.api.access.OutOfScopeException;
import dev.ramet.api.access.Scope;
import dev.ramet.workflows.ProblemCode;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import java.util.List;

/** Decides which preview a request is for, and whether it may go there. */
final class Gatekeeper {
    private final PreviewDirectory previews;
    private final Access access;
    private final UrlPattern urls;

    Gatekeeper(PreviewDirectory previews, Access access, UrlPattern urls) {
        this.previews = previews;
        this.access = access;
        this.urls = urls;
    }

    Visit admit(HttpRequest request) throws Refusal {
        UrlPattern.Origin origin = originOf(request);
        Preview preview = previews.find(origin.label()).orElseThrow(Refusal::unknown);
        Credentials credentials = Credentials.takeFrom(request, access::isOurs);
        String token = credentials.queryTokens.stream()
                .filter(preview::opensWith)
                .findFirst()
                .orElse(null);
        if (!preview.isPublic()) {
            if (Browsers.installsServiceWorker(request.headers())) {
                throw Refusal.forbidden("A private preview cannot install a service worker: it would see the token.");
            }
            if (token == null && credentials.headerTokens.stream().noneMatch(preview::opensWith)) {
                authorise(request, origin, preview, credentials);
            }
        }
        boolean framed = Browsers.isForFrame(request.headers());
        return new Visit(request, origin, preview, token == null ? null : Credentials.cookieFor(token, origin, framed));
    }

    private UrlPattern.Origin originOf(HttpRequest request) throws Refusal {
        List<String> hosts = request.headers().getAll(HttpHeaderNames.HOST);
        if (hosts.size() != 1) {
            throw Refusal.badRequest("It must have one Host header.");
        }
        if (request.method().equals(HttpMethod.CONNECT)
                || !request.uri().startsWith("/")
                || request.uri().chars().anyMatch(character -> character <= ' ' || character == 0x7F)) {
            throw Refusal.badRequest("Its target must be a path. This is no forward proxy.");
        }
        return urls.originOf(hosts.getFirst()).orElseThrow(Refusal::unknown);
    }

    private void authorise(HttpRequest request, UrlPattern.Origin origin, Preview preview, Credentials credentials)
            throws Refusal {
        boolean hasCookie = credentials.cookieTokens.stream().anyMatch(preview::opensWith);
        if (hasCookie && cookieCounts(request, origin, preview, credentials)) {
            return;
        }
        if (credentials.bearers.isEmpty()) {
            throw hasCookie
                    ? Refusal.forbidden("Another page sent it. To use a private preview, a page needs its whole URL.")
                    : Refusal.noCredential();
        }
        authoriseBearer(credentials.bearers.getFirst(), preview);
    }

    /** SameSite is not enough: previews under one domain are one site, and each is another tenant's code. */
    private static boolean cookieCounts(
            HttpRequest request, UrlPattern.Origin origin, Preview preview, Credentials credentials) {
        if (!Browsers.isFromElsewhere(request.headers(), origin.url())) {
            return true;
        }
        return Browsers.isPlainNavigation(request)
                && (!Browsers.isForFrame(request.headers())
                        || credentials.frameTokens.stream().anyMatch(preview::opensWith));
    }

    private void authoriseBearer(String credential, Preview preview) throws Refusal {
        try {
            Caller caller = access.authenticate(credential);
            if (!caller.tenantId().equals(preview.tenantId())) {
                throw Refusal.unknown();
            }
            if (caller.sandboxId() != null && !preview.isExposed()) {
                throw Refusal.forbidden("A sandbox token opens only the URLs of exposed ports, and not this host.");
            }
            caller.require(Scope.PREVIEW);
            access.resolve(caller, preview.sandboxId());
        } catch (OutOfScopeException _) {
            throw Refusal.forbidden("A sandbox token needs the scope 'preview', and opens only its own sandbox's.");
        } catch (ProblemException problem) {
            throw problem.code() == ProblemCode.UNAUTHORIZED ? Refusal.noCredential() : Refusal.of(problem);
        }
    }
}
