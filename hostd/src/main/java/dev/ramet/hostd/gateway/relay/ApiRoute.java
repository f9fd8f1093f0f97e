package dev.ramet.hostd.gateway.relay;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import dev.ramet.hostd.gateway.http.Filter;
import dev.ramet.hostd.gateway.http.HttpForwarder;
import dev.ramet.hostd.gateway.http.Refusal;
import dev.ramet.hostd.gateway.http.Route;
import dev.ramet.hostd.gateway.policy.Permissions;
import dev.ramet.hostd.gateway.transport.Connections;
import dev.ramet.hostd.gateway.transport.GuestConnection;
import dev.ramet.proto.host.ApiAccess;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Relays a guest's calls to api, as that guest's sandbox. */
public final class ApiRoute implements Route {
    /** Ids and names need no escapes, so a path has no second reading for api to find. */
    private static final Pattern RELAYED = Pattern.compile("/v1/(sandboxes|operations)(/[A-Za-z0-9._~/-]+)?");

    private static final Pattern UNTRUSTED_HEADER = Pattern.compile("accept-encoding|cookie|forwarded|x-forwarded-.*");
    private static final int DEFAULT_PORT = 80;

    private final GuestConnection guest;
    private final Permissions permissions;
    private @Nullable URI api;

    private ApiRoute(GuestConnection guest, Permissions permissions) {
        this.guest = guest;
        this.permissions = permissions;
    }

    public static void serve(GuestConnection guest, Permissions permissions, Duration greeting) {
        HttpForwarder.serve(guest, new ApiRoute(guest, permissions), greeting);
    }

    @Override
    public String server() {
        return "the API";
    }

    @Override
    public void prepare(HttpRequest request) throws Refusal {
        ApiAccess access = permissions
                .policy()
                .apiAccess()
                .orElseThrow(() ->
                        new Refusal(403, "unauthorized", "relays to the API only for a sandbox with api_access."));
        request.setUri(relayedTarget(request.uri()));
        if (api == null) {
            api = URI.create(access.getUrl());
            guest.keepWhile(() ->
                    permissions.policy().apiAccess().map(ApiAccess::getUrl).equals(Optional.of(access.getUrl())));
        }
        HttpHeaders headers = request.headers();
        List.copyOf(headers.names()).stream()
                .filter(name ->
                        UNTRUSTED_HEADER.matcher(Ascii.toLowerCase(name)).matches())
                .forEach(headers::remove);
        headers.set(HttpHeaderNames.HOST, api.getRawAuthority())
                .set(HttpHeaderNames.AUTHORIZATION, "Bearer " + access.getToken());
    }

    private static String relayedTarget(String target) throws Refusal {
        int queryStart = target.contains("?") ? target.indexOf('?') : target.length();
        List<String> segments = new ArrayList<>();
        for (String segment : Splitter.on('/').omitEmptyStrings().split(target.substring(0, queryStart))) {
            if (!segment.equals(".") && !segment.equals("..")) {
                segments.add(segment);
            } else if (segment.equals("..") && !segments.isEmpty()) {
                segments.removeLast();
            }
        }
        String path = "/" + String.join("/", segments);
        if (!RELAYED.matcher(path).matches()) {
            throw new Refusal(403, "unauthorized", "relays only plain paths under /v1/sandboxes and /v1/operations.");
        }
        return path + target.substring(queryStart);
    }

    @Override
    public SocketChannel connect() throws Refusal {
        URI url = requireNonNull(api);
        try {
            return Connections.connect(
                    new InetSocketAddress(url.getHost(), url.getPort() < 0 ? DEFAULT_PORT : url.getPort()));
        } catch (IOException _) {
            throw new Refusal(503, "unavailable", "cannot reach the API. Retry under the same key.");
        }
    }

    /** api knows a relay's token, and shows its holder no other. */
    @Override
    public Optional<Filter> inspect(HttpResponse response) {
        return Optional.empty();
    }
}
