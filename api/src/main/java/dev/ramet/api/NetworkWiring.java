package dev.ramet.api;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.RelayTokens;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.activities.lifecycle.NetworkEnforcer;
import dev.ramet.activities.network.HostSettings;
import dev.ramet.activities.network.Vault;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.DenialsResource;
import dev.ramet.api.rest.RestResources;
import dev.ramet.api.rest.SecretsResource;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Set;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds what carries sandboxes' egress, secrets and API access to their hosts. */
@Configuration(proxyBeanMethods = false)
class NetworkWiring {
    @Bean
    Vault vault(Catalog catalog, Sealer sealer) {
        return new Vault(catalog, sealer);
    }

    @Bean
    HostSettings hostSettings(
            Vault vault,
            RelayTokens tokens,
            @Value("${ramet.relay-url:}") String relayUrl,
            @Value("${server.address:0.0.0.0}") InetAddress address,
            @Value("${server.port:8080}") int port)
            throws URISyntaxException {
        if (!relayUrl.isEmpty()) {
            if (!relayUrl.matches("http://[^/?#@]+") || new URI(relayUrl).getHost() == null) {
                throw new IllegalArgumentException("--ramet.relay-url must be http://HOST:PORT, not " + relayUrl);
            }
            return new HostSettings(vault, tokens, relayUrl);
        }
        // hostd is on this machine, and a wildcard is no address to connect to.
        String host = (address.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address).getHostAddress();
        return new HostSettings(vault, tokens, new URI("http", null, host, port, null, null, null).toString());
    }

    @Bean
    NetworkEnforcer networkEnforcer(Settings settings, Catalog catalog, Hosts hosts, HostSettings networks) {
        return new NetworkEnforcer(catalog, hosts, networks, settings.hostdPatience());
    }

    @Bean
    RestResources networkResources() {
        return new RestResources(Set.of(SecretsResource.class, DenialsResource.class));
    }

    @Bean
    UpkeepJob secretErasure(Catalog catalog) {
        return new UpkeepJob("Erasing unused secrets", Duration.ofSeconds(10), catalog.secrets()::eraseUnused);
    }
}
