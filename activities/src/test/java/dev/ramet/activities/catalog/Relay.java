package dev.ramet.activities.catalog;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Carries TCP to a port on loopback, until it is cut. Then nothing passes, and neither side is told. */
final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private volatile CompletableFuture<Void> passable = CompletableFuture.completedFuture(null);

    Relay(int targetPort) throws IOException {
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    Socket client = listener.accept();
                    Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort);
                    sockets.addAll(List.of(client, server));
                    Thread.startVirtualThread(() -> carry(client, server));
                    Thread.startVirtualThread(() -> carry(server, client));
                }
            } catch (IOException _) {
                // Closed.
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    void cut() {
        passable = new CompletableFuture<>();
    }

    void mend() {
        passable.complete(null);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        mend();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void carry(Socket from, Socket to) {
        byte[] buffer = new byte[8192];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            while (true) {
                int count = from.getInputStream().read(buffer);
                passable.join();
                if (count < 0) {
                    return;
                }
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException _) {
            // One side has gone.
        }
    }
}
