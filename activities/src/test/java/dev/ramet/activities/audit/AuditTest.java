package dev.ramet.activities.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.fixtures.OnEachEngine;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuditTest extends OnEachEngine {
    private static final Actor KEY = new Actor(Actor.Kind.API_KEY, "ak1");
    private static final Actor GUEST = new Actor(Actor.Kind.SANDBOX_TOKEN, "sb1");
    private static final Actor STRANGER = new Actor(Actor.Kind.UNAUTHENTICATED, null);
    private static final Position START = new Position(0, "");

    private Instant now = Instant.parse("2030-01-01T00:00:00Z");
    private Catalog catalog;
    private Audit audit;

    @BeforeEach
    void open(@TempDir Path folder) {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), () -> now);
        audit = new Audit(catalog.database(), () -> now);
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void floodsAreCountedAndKeysAreNot() {
        for (int index = 0; index < 1000; index++) {
            record(null, STRANGER, "t" + index);
            record("one", GUEST, "t" + index);
            record("one", KEY, "t" + index);
        }
        now = now.plus(Duration.ofMinutes(1));
        audit.flush();
        record(null, STRANGER, "next minute");

        assertThat(by(KEY)).hasSize(1000);
        assertThat(by(GUEST))
                .hasSize(601)
                .last()
                .extracting(AuditTable.Entry::count)
                .isEqualTo(400L);
        assertThat(by(STRANGER)).hasSize(62);
        assertThat(by(STRANGER).get(60).count()).isEqualTo(940);
        assertThat(by(STRANGER).getLast().event().target()).isEqualTo("next minute");
    }

    @Test
    void anEventFromAClockFarAheadDatesNoOther() {
        try (Audit ahead = new Audit(catalog.database(), () -> now.plus(Duration.ofDays(365)))) {
            var origin = new AuditEvent.Origin("forkSandbox", null, null);
            ahead.record(new AuditEvent("one", GUEST, origin, "parent", List.of(), AuditEvent.OK));
        }

        record("one", KEY, "later");

        assertThat(by(KEY)).extracting(AuditTable.Entry::atMicros).containsExactly(AuditTable.microsOf(now));
    }

    @Test
    void aGuestsFloodHidesNoFork() {
        for (int index = 0; index < 1000; index++) {
            record("one", GUEST, "t" + index);
        }
        var origin = new AuditEvent.Origin("forkSandbox", null, null);
        audit.record(new AuditEvent("one", GUEST, origin, "parent", List.of("child"), AuditEvent.OK));

        assertThat(by(GUEST)).flatMap(entry -> entry.event().createdIds()).containsOnlyOnce("child");
    }

    @Test
    void eventsWaitOutAFailingCatalogAndAreStoredAtAStop() {
        record("one", KEY, "first");
        catalog.database().update("ALTER TABLE audit_events RENAME TO away");
        assertThatThrownBy(audit::flush).hasMessageContaining("audit_events");
        catalog.database().update("ALTER TABLE away RENAME TO audit_events");
        now = now.minusSeconds(5);
        record("one", KEY, "second");

        audit.close();
        audit = new Audit(catalog.database(), () -> now);

        assertThat(targets()).containsExactly("first", "second");
    }

    @Test
    void aCursorMissesNoEventThatAnotherReplicaStoresLate() {
        Audit late = audit;
        record("one", KEY, "earlier");
        now = now.plusSeconds(1);
        audit = new Audit(catalog.database(), () -> now);
        record("one", KEY, "later");
        AuditTable.Entry last = by(KEY).getLast();

        late.flush();

        assertThat(audit.list(null, new Position(last.atMicros(), last.eventId()), 10))
                .extracting(entry -> entry.event().target())
                .containsExactly("earlier");
    }

    @Test
    void aBatchWhoseCommitWasNotHeardOfIsStoredOnce() {
        AuditTable table = new AuditTable(catalog.database(), () -> now);
        List<AuditTable.Entry> entries = Stream.of("first", "second")
                .map(name -> new AuditTable.Entry(
                        1,
                        name,
                        new AuditEvent("one", KEY, new AuditEvent.Origin("exec", null, null), name, List.of(), "ok"),
                        1))
                .toList();
        table.insert(entries.subList(0, 1), false);

        table.insert(entries, true);

        assertThat(targets()).containsExactly("first", "second");
    }

    @Test
    void oldEventsGoAndNoActorPushesOutAnother() {
        record("one", KEY, "old");
        now = now.plus(Duration.ofDays(2));
        record("one", KEY, "key");
        record("two", GUEST, "neighbour");
        for (int index = 0; index < 4; index++) {
            record("one", GUEST, "guest " + index);
            record(null, STRANGER, "stranger " + index);
        }
        audit.flush();

        new AuditTable(catalog.database(), () -> now).prune(Duration.ofDays(1), 1);

        assertThat(targets()).containsExactly("key", "neighbour", "guest 3", "stranger 3");
    }

    @Test
    void aCredentialGivenForAnIdIsWithheld() {
        record("one", KEY, "ramet_" + "ab".repeat(24));

        assertThat(targets()).containsExactly("(withheld)");
    }

    private void record(String tenantId, Actor actor, String target) {
        audit.record(
                new AuditEvent(tenantId, actor, new AuditEvent.Origin("exec", target, null), target, List.of(), "ok"));
    }

    private List<AuditTable.Entry> by(Actor actor) {
        return audit.list(null, START, 5000).stream()
                .filter(entry -> entry.event().actor().equals(actor))
                .toList();
    }

    private List<String> targets() {
        return audit.list(null, START, 100).stream()
                .map(entry -> entry.event().target())
                .toList();
    }
}
