package dev.ramet.hostd.network.slot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class SlotPoolTest {
    private final FakeSource source = new FakeSource();
    private final Queue<Runnable> background = new ArrayDeque<>();
    private final SlotPool pool = new SlotPool(source, 2, background::add);

    @Test
    void aFullPoolHandsOutSlotsWithoutMakingAnyAndRefillsAfterwards() throws IOException {
        pool.refill();
        runBackground();

        assertThat(pool.take().number()).isEqualTo(1);
        assertThat(pool.take().number()).isEqualTo(2);
        assertThat(source.existing).containsExactly(1, 2);
        runBackground();
        assertThat(source.existing).containsExactly(1, 2, 3, 4);
    }

    @Test
    void anEmptyPoolMakesOneOnDemand() throws IOException {
        assertThat(pool.take().number()).isEqualTo(1);
    }

    @Test
    void aUsedSlotIsRemovedInTheBackgroundAndNeverHandedOutAgain() throws IOException {
        pool.discard(pool.take().number());
        assertThat(source.existing).containsExactly(1);

        runBackground();
        assertThat(source.existing).containsExactly(2, 3);
        assertThat(pool.take().number()).isEqualTo(2);
    }

    @Test
    void aFailedRefillWaitsForTheNextTake() throws IOException {
        source.broken = true;
        pool.refill();
        runBackground();
        assertThatThrownBy(pool::take).hasMessage("no veth");

        source.broken = false;
        pool.take();
        runBackground();
        assertThat(source.existing).hasSize(3);
    }

    private void runBackground() {
        while (!background.isEmpty()) {
            background.remove().run();
        }
    }

    private static final class FakeSource implements SlotPool.Source {
        final Set<Integer> existing = new TreeSet<>();
        boolean broken;
        private int made;

        @Override
        public Slot make() throws IOException {
            if (broken) {
                throw new IOException("no veth");
            }
            existing.add(++made);
            return new Slot(made, new Namespace(Path.of("unused")), "");
        }

        @Override
        public void remove(int number) {
            existing.remove(number);
        }
    }
}
