package dev.ramet.hostd.network;

import com.google.common.net.InetAddresses;
import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.network.rules.Answer;
import dev.ramet.hostd.storage.RecordFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;

/** What one guest's resolver has answered, the oldest first. Not for several threads at once. */
final class Answers {
    static final int KEPT = 1024;

    /** Far beyond an answer's TTL, since many programs keep an address for as long as they like. */
    static final Duration LIFE = Duration.ofHours(1);

    private static final String FILE_NAME = "answers.json";

    record AnswersRecord(List<Entry> answers) {
        record Entry(String name, String address, long untilUnixMillis) {}
    }

    private final InstantSource clock;
    private final LinkedHashMap<Opening, Instant> openUntil = new LinkedHashMap<>();

    Answers(InstantSource clock) {
        this.clock = clock;
    }

    /** Whether the kernel will keep it open for long enough yet. */
    boolean isFresh(Opening opening) {
        return openUntil
                .getOrDefault(opening, Instant.MIN)
                .isAfter(clock.instant().plus(LIFE.dividedBy(2)));
    }

    void renew(Collection<Opening> openings) {
        openings.forEach(opening -> openUntil.putLast(opening, clock.instant().plus(LIFE)));
    }

    void forget(Collection<Opening> openings) {
        openings.forEach(openUntil::remove);
    }

    /** Drops the oldest quarter if there are too many, and says whether it did. */
    boolean trim() {
        if (openUntil.size() <= KEPT) {
            return false;
        }
        while (openUntil.size() > KEPT * 3 / 4) {
            openUntil.pollFirstEntry();
        }
        return true;
    }

    List<Opening> openings() {
        return List.copyOf(openUntil.keySet());
    }

    List<Answer> all() {
        return of(openUntil.keySet());
    }

    List<Answer> of(Collection<Opening> openings) {
        Instant now = clock.instant();
        return openings.stream()
                .map(opening -> {
                    Instant until = openUntil.getOrDefault(opening, now);
                    return new Answer(
                            opening.name(),
                            opening.address(),
                            until.isAfter(now) ? Duration.between(now, until) : Duration.ZERO);
                })
                .toList();
    }

    void save(Path directory) throws IOException {
        if (!openUntil.isEmpty()) {
            List<AnswersRecord.Entry> entries = openUntil.entrySet().stream()
                    .map(entry -> new AnswersRecord.Entry(
                            entry.getKey().name(),
                            InetAddresses.toAddrString(entry.getKey().address()),
                            entry.getValue().toEpochMilli()))
                    .toList();
            RecordFiles.write(directory.resolve(FILE_NAME), new AnswersRecord(entries));
        }
    }

    void load(Path directory) throws IOException {
        Path file = directory.resolve(FILE_NAME);
        if (Files.exists(file)) {
            for (AnswersRecord.Entry entry :
                    RecordFiles.read(file, AnswersRecord.class).answers()) {
                openUntil.putLast(
                        new Opening(entry.name(), InetAddresses.forString(entry.address())),
                        Instant.ofEpochMilli(entry.untilUnixMillis()));
            }
        }
    }
}
