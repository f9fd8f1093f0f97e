package dev.ramet.hostd.machine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class HaltWatchTest {
    /** Never answers a ping. */
    private static final class SilentGuest implements HaltWatch.Subject {
        private long runs = 1;
        private boolean asleep = true;
        private boolean wakes;
        private boolean linked = true;
        private boolean vmmStuck;

        @Override
        public OptionalLong vcpuRunsIfAsleep() {
            return asleep ? OptionalLong.of(runs) : OptionalLong.empty();
        }

        @Override
        public CompletableFuture<?> ping(Runnable onSent) {
            if (linked) {
                onSent.run();
                runs += wakes ? 1 : 0;
            }
            return new CompletableFuture<>();
        }

        @Override
        public void awaitVmm() throws IOException {
            if (vmmStuck) {
                throw new IOException("no answer");
            }
        }
    }

    private final SilentGuest guest = new SilentGuest();
    private final HaltWatch watch = new HaltWatch(guest);

    private boolean haltsWithin(int looks) throws IOException {
        for (int look = 0; look < looks; look++) {
            if (watch.hasHalted()) {
                return true;
            }
        }
        return false;
    }

    @Test
    void aGuestThatAMessageDoesNotWakeHasHalted() throws IOException {
        assertThat(haltsWithin(3)).isFalse();
        assertThat(haltsWithin(1)).isTrue();
    }

    @Test
    void aGuestThatWakesIsAliveHoweverLateItsAnswer() throws IOException {
        guest.wakes = true;
        assertThat(haltsWithin(50)).isFalse();
    }

    @Test
    void aGuestThatWaitsForACoreIsAlive() throws IOException {
        guest.asleep = false;
        assertThat(haltsWithin(50)).isFalse();
    }

    @Test
    void aMessageThatNeverLeftProvesNothing() throws IOException {
        guest.linked = false;
        assertThat(haltsWithin(50)).isFalse();
    }

    @Test
    void aStuckVmmProvesNothingAndItsGuestGetsAnotherLook() throws IOException {
        guest.vmmStuck = true;
        assertThatThrownBy(() -> haltsWithin(50)).hasMessage("no answer");

        guest.vmmStuck = false;
        assertThat(haltsWithin(1)).isFalse();
    }
}
