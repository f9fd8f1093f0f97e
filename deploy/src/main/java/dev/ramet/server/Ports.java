package dev.ramet.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** The loopback ports of one server. hostd and Temporal have the two after api's. */
record Ports(int api, int preview) {
    static final String HOST = "127.0.0.1";
    static final int HIGHEST_PORT = 65535;
    static final int HIGHEST_API_PORT = HIGHEST_PORT - 2;

    // Below Linux's ephemeral range, where an outgoing connection could take a port while its service restarts.
    private static final int FREE_RANGE_START = 20_000;
    private static final int FREE_RANGE_END = 32_000;
    private static final int FREE_ATTEMPTS = 100;
    private static final int CONNECT_TIMEOUT_MILLIS = 1000;

    /** Previews follow Temporal, unless no port does. */
    Ports(int api) {
        this(api, api == HIGHEST_API_PORT ? api - 1 : api + 3);
    }

    /** The ports for values of RAMET_PORT and RAMET_PREVIEW_PORT. */
    static Ports choose(int requested, Optional<Integer> preview) {
        Ports usual = requested == 0 ? free() : new Ports(requested);
        Ports ports = new Ports(usual.api(), preview.orElse(usual.preview()));
        if (ports.preview() >= ports.api() && ports.preview() <= ports.temporal()) {
            throw new LaunchException("RAMET_PREVIEW_PORT must not be from %d to %d, which api, hostd and Temporal use"
                    .formatted(ports.api(), ports.temporal()));
        }
        return ports;
    }

    private static Ports free() {
        return ThreadLocalRandom.current()
                .ints(FREE_ATTEMPTS, FREE_RANGE_START, FREE_RANGE_END)
                .mapToObj(Ports::new)
                .filter(ports -> ports.unavailable().isEmpty())
                .findFirst()
                .orElseThrow(() -> new LaunchException("found no four free ports in a row: set RAMET_PORT"));
    }

    int hostd() {
        return api + 1;
    }

    int temporal() {
        return api + 2;
    }

    String url() {
        return "http://" + address(api);
    }

    List<Integer> unavailable() {
        return List.of(api, hostd(), temporal(), preview).stream()
                .filter(port -> !canBind(port))
                .toList();
    }

    static String address(int port) {
        return HOST + ":" + port;
    }

    static boolean isListening(int port) {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(InetAddress.ofLiteral(HOST), port), CONNECT_TIMEOUT_MILLIS);
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    private static boolean canBind(int port) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(InetAddress.ofLiteral(HOST), port));
            return true;
        } catch (IOException refused) {
            return false;
        }
    }
}
