package dev.ramet.s3;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Passes connections on to a port of loopback, unless a test has staged an outage. */
public final class Relay implements Closeable {
    /** What becomes of a connection. */
    public enum Mode {
        OPEN,
        /** It is closed at once, as by a server that is down. */
        CUT,
        /** It gets no answer, as in a partition. */
        SILENT
    }

    private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
    private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
    private final AtomicInteger turnedAway = new AtomicInteger();
    private final int target;
    private volatile Mode mode = Mode.OPEN;

    Relay(int target) throws IOException {
        this.target = target;
        Thread.startVirtualThread(this::accept);
    }

    public URI endpoint() {
        return URI.create("http://127.0.0.1:" + listener.getLocalPort());
    }

    /** Ends the connections that exist. */
    public void set(Mode next) throws IOException {
        mode = next;
        for (Socket client : clients) {
            client.close();
        }
    }

    public int turnedAway() {
        return turnedAway.get();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        set(Mode.CUT);
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                clients.add(client);
                Thread.startVirtualThread(() -> serve(client));
            }
        } catch (IOException _) {
            // It has been closed.
        }
    }

    private void serve(Socket client) {
        try (client) {
            switch (mode) {
                case CUT -> turnedAway.incrementAndGet();
                case SILENT -> client.getInputStream().transferTo(OutputStream.nullOutputStream());
                case OPEN -> {
                    try (Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
                        Thread.startVirtualThread(() -> pump(server, client));
                        pump(client, server);
                    }
                }
            }
        } catch (IOException _) {
            // The client sees its connection end.
        } finally {
            clients.remove(client);
        }
    }

    private static void pump(Socket from, Socket to) {
        try (to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException _) {
            // The other direction ends too.
        }
    }
}
