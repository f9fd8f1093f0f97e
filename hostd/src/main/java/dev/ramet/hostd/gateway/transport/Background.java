package dev.ramet.hostd.gateway.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.concurrent.Callable;

/** Runs the steps that block, such as lookups, connects and signatures, off the event loops. */
public final class Background {
    private Background() {}

    /** The step is interrupted if the channel closes first. Its outcome is reported on the channel's loop. */
    public static <T> Future<T> run(Channel owner, Callable<T> step) {
        Promise<T> outcome = owner.eventLoop().newPromise();
        Thread thread = Thread.ofVirtual().name("gateway-step").start(() -> {
            try {
                var _ = outcome.setSuccess(step.call());
            } catch (Exception failure) {
                var _ = outcome.setFailure(failure);
            }
        });
        ChannelFutureListener interrupt = _ -> thread.interrupt();
        var _ = owner.closeFuture().addListener(interrupt);
        return outcome.addListener(_ -> {
            var _ = owner.closeFuture().removeListener(interrupt);
        });
    }
}
