package dev.ramet.hostd.network;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.network.rules.Answer;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AnswersTest {
    private static final InetAddress SITE = InetAddress.ofLiteral("2001:db8::1");
    private static final Opening ONE = new Opening("one.test", SITE);

    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private final Answers answers = new Answers(() -> now);

    @Test
    void anAnswerNeedsRenewingLongBeforeItExpiresAndIsRememberedAfterwards() {
        assertThat(answers.isFresh(ONE)).isFalse();
        answers.renew(List.of(ONE));
        assertThat(answers.isFresh(ONE)).isTrue();

        now = now.plus(Answers.LIFE.dividedBy(2));
        assertThat(answers.isFresh(ONE)).isFalse();
        now = now.plus(Answers.LIFE);
        assertThat(answers.all()).containsExactly(new Answer("one.test", SITE, Duration.ZERO));
    }

    @Test
    void theOldestGoOnceThereAreTooMany() {
        for (int number = 0; number < Answers.KEPT; number++) {
            answers.renew(List.of(new Opening(number + ".test", SITE)));
        }
        assertThat(answers.trim()).isFalse();
        answers.renew(List.of(ONE));

        assertThat(answers.trim()).isTrue();
        assertThat(answers.openings())
                .hasSizeLessThan(Answers.KEPT)
                .contains(ONE)
                .doesNotContain(new Opening("0.test", SITE));
    }

    @Test
    void anHeirGetsOnlyTheTimeThatIsLeft(@TempDir Path directory) throws IOException {
        answers.renew(List.of(ONE));
        answers.save(directory);
        now = now.plusSeconds(10);

        Answers heir = new Answers(() -> now);
        heir.load(directory);
        assertThat(heir.all()).containsExactly(new Answer("one.test", SITE, Answers.LIFE.minusSeconds(10)));
    }
}
