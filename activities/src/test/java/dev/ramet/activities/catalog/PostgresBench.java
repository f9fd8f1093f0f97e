package dev.ramet.activities.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.fixtures.PostgresServer;
import dev.ramet.proto.host.Size;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Prints the figures of docs/replicas.md. Its name keeps it out of the suite. */
class PostgresBench {
    private static final Duration ROUND = Duration.ofSeconds(4);
    private static final int CALLERS = 16;

    @Test
    void measure() throws IOException {
        try (PostgresServer server = new PostgresServer().start()) {
            String url = server.newCatalog();
            try (Catalog first = new Catalog(url, InstantSource.system());
                    Catalog second = new Catalog(url, InstantSource.system())) {
                first.tenants().add(Tenants.DEFAULT);
                for (List<Catalog> replicas : List.of(List.of(first, second), List.of(first), List.of(first, second))) {
                    report(
                            "writes of one row",
                            replicas,
                            catalog -> catalog.tenants().add(UUID.randomUUID().toString()));
                    report("creates", replicas, PostgresBench::create);
                    report("rate-limited requests", replicas, PostgresBench::spend);
                }
            }
        }
    }

    private static void report(String name, List<Catalog> replicas, Consumer<Catalog> work) {
        AtomicLong done = new AtomicLong();
        long startNanos = System.nanoTime();
        try (ExecutorService callers = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, CALLERS)
                    .forEach(index -> callers.execute(() -> {
                        while (System.nanoTime() - startNanos < ROUND.toNanos()) {
                            work.accept(replicas.get(index % replicas.size()));
                            done.incrementAndGet();
                        }
                    }));
        }
        System.out.printf(
                "%d replicas: %.0f %s a second%n",
                replicas.size(), done.get() * 1e9 / (double) (System.nanoTime() - startNanos), name);
    }

    private static void spend(Catalog catalog) {
        assertThat(new SharedBuckets(catalog.database(), InstantSource.system())
                        .take(Tenants.DEFAULT, "keys", new Tenants.RateLimit(1e6, 1_000_000)))
                .isEmpty();
    }

    /** The two transactions of a create. */
    private static void create(Catalog catalog) {
        Sandbox.Spec spec = new Sandbox.Spec(
                null,
                "base",
                null,
                null,
                "host1",
                "qemu",
                Size.getDefaultInstance(),
                Map.of(),
                Timers.UNSET,
                Network.DEFAULT);
        Operation begun = catalog.operations()
                .begin(
                        new Ticket(
                                Tenants.DEFAULT,
                                Operation.Kind.CREATE,
                                UUID.randomUUID().toString(),
                                "",
                                null,
                                null),
                        new Plan.Make(1, spec, Map.of(), Operation.Details.NONE, NetworkChange.NONE),
                        "workflow");
        catalog.operations().commit(Tenants.DEFAULT, begun.operationId());
    }
}
