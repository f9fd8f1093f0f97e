package dev.ramet.hostd.gateway.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.concurrent.Callable;

/** Runs the steps that block, such as lookups, connects and signatures, and reports their outcomes on an event loop. */
public final class Background {
    private Background() {}

    public static <T> Future<T> run(EventLoop loop, Callable<T> step) {
        Promise<T> outcome = loop.newPromise();
        var _ = start(step, outcome);
        return outcome;
    }

    /** The step is interrupted if the channel closes first, so a guest has no more of these than connections. */
    public static <T> Future<T> runWhileOpen(Channel owner, Callable<T> step) {
        Promise<T> outcome = owner.eventLoop().newPromise();
        Thread thread = start(step, outcome);
        ChannelFutureListener interrupt = _ -> thread.interrupt();
        var _ = owner.closeFuture().addListener(interrupt);
        return outcome.addListener(_ -> {
            var _ = owner.closeFuture().removeListener(interrupt);
        });
    }

    private static <T> Thread start(Callable<T> step, Promise<T> outcome) {
        return Thread.ofVirtual().name("gateway-step").start(() -> {
            try {
                var _ = outcome.setSuccess(step.call());
            } catch (Exception failure) {
                var _ = outcome.setFailure(failure);
            }
        });
    }
}
