package dev.ramet.server;

import dev.ramet.server.supervision.Service;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The UI of Temporal's dev server, to which the console links. It has no port if it is turned off. */
record TemporalUi(Optional<Integer> port) {
    static TemporalUi choose(Settings settings, Ports ports) {
        return new TemporalUi(
                settings.temporalUiPort().map(port -> port == 0 ? freePortBeside(ports) : checked(port, ports)));
    }

    /** Temporal would otherwise fail at every restart, with the cause only in its log. */
    void requireFree() {
        if (port.filter(Ports::isListening).isPresent()) {
            throw new LaunchException("RAMET_TEMPORAL_UI_PORT is %d, which is in use".formatted(port.get()));
        }
    }

    Service servedBy(Service temporal) {
        return with(temporal, port.map(number -> "--ui-port=" + number).orElse("--headless"));
    }

    /** An address that the operator has set, such as a tunnel's, stands. */
    Service linkedFrom(Service api) {
        String option = "--ramet.temporal-ui-url=";
        return port.isEmpty() || api.command().stream().anyMatch(argument -> argument.startsWith(option))
                ? api
                : with(api, option + "http://" + Ports.address(port.get()));
    }

    private static int freePortBeside(Ports ports) {
        return Stream.generate(() -> Ports.choose(0, Optional.empty()).api())
                .filter(port -> !isAmong(port, ports))
                .findFirst()
                .orElseThrow();
    }

    private static int checked(int port, Ports ports) {
        if (isAmong(port, ports)) {
            throw new LaunchException("RAMET_TEMPORAL_UI_PORT is %d, which the server uses already".formatted(port));
        }
        return port;
    }

    private static boolean isAmong(int port, Ports ports) {
        return List.of(ports.api(), ports.hostd(), ports.temporal(), ports.preview())
                .contains(port);
    }

    private static Service with(Service service, String argument) {
        return new Service(
                service.daemon(),
                Stream.concat(service.command().stream(), Stream.of(argument)).toList(),
                service.extraEnvironment());
    }
}
