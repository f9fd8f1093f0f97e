package dev.ramet.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The three consecutive loopback ports of one server. */
record Ports(int api) {
    static final String HOST = "127.0.0.1";
    static final int HIGHEST_API_PORT = 65533;

    // Below Linux's ephemeral range, where an outgoing connection could take a port while its service restarts.
    private static final int FREE_RANGE_START = 20_000;
    private static final int FREE_RANGE_END = 32_000;
    private static final int FREE_ATTEMPTS = 100;
    private static final int CONNECT_TIMEOUT_MILLIS = 1000;

    /** The ports for a value of RAMET_PORT. */
    static Ports choose(int requested) {
        if (requested != 0) {
            return new Ports(requested);
        }
        return ThreadLocalRandom.current()
                .ints(FREE_ATTEMPTS, FREE_RANGE_START, FREE_RANGE_END)
                .mapToObj(Ports::new)
                .filter(ports -> ports.unavailable().isEmpty())
                .findFirst()
                .orElseThrow(() -> new LaunchException("found no three free ports in a row: set RAMET_PORT"));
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
        return List.of(api, hostd(), temporal()).stream()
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
