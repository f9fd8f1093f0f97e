package dev.ramet.hostd.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** Shows back-pressure: a sender whose receiver does not read comes to a halt, and loses nothing. */
final class Flood {
    private static final String BLOCK = ".".repeat(1 << 16);
    /** More than the four socket buffers on the way can hold. */
    private static final int BLOCKS = 768;

    static final int BYTES = BLOCKS * BLOCK.length();

    private Flood() {}

    static void check(Wire sender, Wire receiver) throws Exception {
        check(sender, receiver, () -> receiver);
    }

    /** Calls resume once the sender has come to a halt. */
    static void check(Wire sender, Wire receiver, Callable<?> resume) throws Exception {
        sender.socket().setSendBufferSize(BLOCK.length());
        receiver.socket().setReceiveBufferSize(4 * BLOCK.length());
        AtomicInteger sent = new AtomicInteger();
        FutureTask<Void> sending = new FutureTask<>(() -> {
            while (sent.get() < BLOCKS) {
                sender.send(BLOCK);
                sent.incrementAndGet();
            }
            return null;
        });
        Thread.ofVirtual().start(sending);
        AtomicInteger seen = new AtomicInteger(-1);
        await().pollInterval(Duration.ofMillis(250))
                .atMost(Duration.ofMinutes(1))
                .until(() -> seen.getAndSet(sent.get()) == sent.get());

        assertThat(sent).hasValueLessThan(BLOCKS);
        resume.call();
        receiver.socket().getInputStream().skipNBytes(BYTES);
        sending.get();
    }
}
