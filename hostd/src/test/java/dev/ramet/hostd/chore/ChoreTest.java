package dev.ramet.hostd.chore;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ChoreTest {
    @Test
    void theEarliestRequestCountsAndOneDuringAFailingRunGetsAnother() throws InterruptedException {
        Semaphore begun = new Semaphore(0);
        Semaphore mayEnd = new Semaphore(0);
        Chore chore = new Chore("do a test's chore", () -> {
            begun.release();
            mayEnd.acquireUninterruptibly();
            throw new IOException("staged");
        });
        chore.requestWithin(Duration.ofDays(1));
        chore.requestWithin(Duration.ZERO);
        chore.requestWithin(Duration.ofDays(1));
        chore.start();
        assertThat(begun.tryAcquire(1, TimeUnit.MINUTES)).isTrue();

        chore.requestWithin(Duration.ZERO);
        mayEnd.release(2);

        assertThat(begun.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
    }
}
