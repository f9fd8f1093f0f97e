package dev.ramet.hostd.timing;

import dev.ramet.proto.host.PhaseTime;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** Where the time of one call went. A phase counts for the call that its thread is serving, if any. */
public final class Timeline {
    private static final ScopedValue<List<PhaseTime>> PHASES = ScopedValue.newInstance();

    public interface Work {
        void run() throws IOException;
    }

    /** A phase under way. */
    public interface Timing extends AutoCloseable {
        @Override
        void close();
    }

    private Timeline() {}

    /** Does the work, and returns its phases in the order in which they ended. */
    public static List<PhaseTime> of(Work work) throws IOException {
        List<PhaseTime> phases = new ArrayList<>();
        return ScopedValue.where(PHASES, phases).call(() -> {
            work.run();
            return phases;
        });
    }

    /** The names are metrics' labels, so they stay few and do not change. */
    public static Timing phase(String name) {
        Instant start = Instant.now();
        long startNanos = System.nanoTime();
        return () -> {
            if (PHASES.isBound()) {
                PHASES.get()
                        .add(PhaseTime.newBuilder()
                                .setName(name)
                                .setStartUnixMicros(ChronoUnit.MICROS.between(Instant.EPOCH, start))
                                .setDurationMicros((System.nanoTime() - startNanos) / 1000)
                                .build());
            }
        };
    }

    public static void time(String name, Work work) throws IOException {
        try (Timing _ = phase(name)) {
            work.run();
        }
    }
}
