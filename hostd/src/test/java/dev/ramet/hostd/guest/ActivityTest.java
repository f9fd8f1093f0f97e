package dev.ramet.hostd.guest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.hostd.failure.HostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ActivityTest {
    private final HostException frozen = new HostException(HostException.Kind.FROZEN, "frozen");
    private final List<CompletableFuture<String>> questions = new ArrayList<>();
    private long nowNanos;
    private final Activity activity = new Activity(this::ask, () -> nowNanos);

    private CompletableFuture<?> ask() {
        questions.add(new CompletableFuture<>());
        return questions.getLast();
    }

    private Duration idleAfterASecond() {
        nowNanos += Duration.ofSeconds(1).toNanos();
        return activity.idleTime();
    }

    private void startCommand() {
        activity.admit(CompletableFuture::new, true).complete("started");
    }

    @Test
    void idleTimeCountsFromTheEndOfTheLastCallOrCapture() {
        CompletableFuture<String> call = activity.admit(CompletableFuture::new, false);
        assertThat(idleAfterASecond()).isZero();
        call.complete("read");
        assertThat(idleAfterASecond()).hasSeconds(1);

        activity.beginCapture();
        assertThat(idleAfterASecond()).isZero();
        activity.endCapture();
        assertThat(idleAfterASecond()).hasSeconds(1);
        assertThat(questions).isEmpty();
    }

    @Test
    void anAnswerThatMayPredateACommandIsNotBelieved() {
        startCommand();
        startCommand();
        assertThat(questions).hasSize(1);

        questions.getFirst().complete("idle");
        assertThat(idleAfterASecond()).isZero();

        questions.get(1).complete("idle");
        assertThat(idleAfterASecond()).hasSeconds(1);
        assertThat(questions).hasSize(2);
    }

    @Test
    void aSuspensionFailsOpenAndLaterCallsUntilItEnds() {
        CompletableFuture<String> open = activity.admit(CompletableFuture::new, false);

        assertThat(activity.suspend(Duration.ZERO, frozen)).isTrue();

        assertThat(open.exceptionNow()).isSameAs(frozen);
        assertThat(activity.admit(CompletableFuture::new, false).exceptionNow()).isSameAs(frozen);
        activity.admitAgain();
        assertThat(activity.admit(CompletableFuture::new, false)).isNotDone();
    }

    @Test
    void aCommandThatNobodyReadsPreventsAnIdleSuspension() {
        startCommand();
        idleAfterASecond();

        assertThat(activity.suspend(Duration.ofMillis(1), frozen)).isFalse();
        assertThat(activity.admit(CompletableFuture::new, false)).isNotDone();
    }
}
