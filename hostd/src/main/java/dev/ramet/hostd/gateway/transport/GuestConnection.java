package dev.ramet.hostd.gateway.transport;

import io.netty.channel.Channel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.BooleanSupplier;

/** A connection that a guest has made to its gateway. */
public final class GuestConnection extends NioSocketChannel {
    private BooleanSupplier allowed = () -> true;

    GuestConnection(Channel listener, SocketChannel socket) {
        super(listener, socket);
    }

    public SocketChannel socket() {
        return javaChannel();
    }

    /** Sets what must hold, now and after each change of the sandbox's settings, or the connection is reset. */
    public void keepWhile(BooleanSupplier condition) {
        allowed = condition;
        recheck();
    }

    void recheck() {
        if (!allowed.getAsBoolean()) {
            Connections.reset(this);
        }
    }
}
