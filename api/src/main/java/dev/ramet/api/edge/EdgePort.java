package dev.ramet.api.edge;

import dev.ramet.api.access.EdgeAssertions;
import java.net.InetAddress;
import java.time.InstantSource;
import org.apache.catalina.connector.Connector;
import org.apache.coyote.ProtocolHandler;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.tomcat.TomcatProtocolHandlerCustomizer;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/**
 * Opens a second port for a Cloudflare tunnel, on which every request needs the edge's assertion. Probes, scrapes and
 * guests' calls have none, and use the first port: so the rule needs no exception.
 */
@Component
final class EdgePort implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    private final int port;
    private final @Nullable EdgeAssertions assertions;

    EdgePort(
            @Value("${ramet.edge-port:0}") int port,
            @Value("${ramet.edge-issuer:}") String issuer,
            @Value("${ramet.edge-audience:}") String audience) {
        if ((port == 0) != issuer.isEmpty() || issuer.isEmpty() != audience.isEmpty()) {
            throw new IllegalArgumentException(
                    "--ramet.edge-port, --ramet.edge-issuer and --ramet.edge-audience need each other");
        }
        if (port < 0 || port > 65_535) {
            throw new IllegalArgumentException("--ramet.edge-port must be from 1 to 65535");
        }
        this.port = port;
        this.assertions = port == 0 ? null : new EdgeAssertions(issuer, audience, InstantSource.system());
    }

    @Override
    public void customize(TomcatServletWebServerFactory factory) {
        if (assertions == null) {
            return;
        }
        Connector edge = new Connector(factory.getProtocol());
        edge.setThrowOnFailure(true);
        edge.setPort(port);
        factory.addAdditionalConnectors(edge);
        factory.addContextValves(new EdgeGate(edge, assertions));
        // By then every other customizer has had its turn.
        factory.addContextCustomizers(_ -> configureLikeTheFirst(edge, factory));
    }

    /** Spring gives its address, limits and threads only to its own connector. */
    @SuppressWarnings("unchecked") // Spring's customizers take any handler.
    private static void configureLikeTheFirst(Connector edge, TomcatServletWebServerFactory factory) {
        InetAddress address = factory.getAddress();
        if (address != null) {
            edge.setProperty("address", address.getHostAddress());
        }
        // Otherwise it would accept connections before api has started.
        edge.setProperty("bindOnInit", "false");
        for (TomcatProtocolHandlerCustomizer<?> each : factory.getProtocolHandlerCustomizers()) {
            ((TomcatProtocolHandlerCustomizer<ProtocolHandler>) each).customize(edge.getProtocolHandler());
        }
        factory.getConnectorCustomizers().forEach(each -> each.customize(edge));
    }
}
