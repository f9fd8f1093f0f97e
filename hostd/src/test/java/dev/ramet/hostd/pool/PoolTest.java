package dev.ramet.hostd.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PoolTest implements Pool.Source<String, String> {
    private final Pool<String, String> pool = new Pool<>(this, 2);
    private final List<String> discarded = new ArrayList<>();
    private Runnable whileMaking = () -> {};
    private int made;

    @Override
    public String make(String kind) throws IOException {
        whileMaking.run();
        if (kind.equals("broken")) {
            throw new IOException("cannot make it");
        }
        return kind + ++made;
    }

    @Override
    public void discard(String thing) {
        discarded.add(thing);
    }

    @Test
    void itKeepsWhatWasAskedForAndHandsEachOutOnce() throws IOException {
        assertThat(pool.fillOne()).isFalse();
        assertThat(pool.take("a")).isEmpty();

        fill();

        assertThat(List.of(pool.take("a"), pool.take("a"), pool.take("a")))
                .containsExactly(Optional.of("a1"), Optional.of("a2"), Optional.empty());
    }

    @Test
    void theKindThatWasAskedForLeastLatelyMakesRoom() throws IOException {
        for (String kind : List.of("a", "b", "c", "d")) {
            pool.take(kind);
            fill();
        }
        pool.take("a");
        pool.take("e");

        pool.trim();

        assertThat(discarded).containsExactly("b3", "b4");
    }

    @Test
    void aDrainAlsoTakesWhatWasBeingMade() throws IOException {
        pool.take("a");
        pool.fillOne();
        whileMaking = pool::drain;

        fill();

        assertThat(discarded).containsExactly("a1", "a2");
        assertThat(pool.take("a")).isEmpty();
    }

    @Test
    void aKindThatCannotBeMadeHoldsUpNoOther() throws IOException {
        pool.take("a");
        pool.take("broken");

        assertThatThrownBy(pool::fillOne).hasMessage("cannot make it");
        fill();

        assertThat(pool.take("a")).contains("a1");
    }

    @Test
    void aPoolOfNoSizeMakesNothing() throws IOException {
        Pool<String, String> off = new Pool<>(this, 0);

        assertThat(off.take("a")).isEmpty();
        assertThat(off.fillOne()).isFalse();
    }

    private void fill() throws IOException {
        while (pool.fillOne()) {
            assertThat(made).isLessThan(100);
        }
    }
}
