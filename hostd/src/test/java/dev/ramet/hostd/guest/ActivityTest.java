package dev.ramet.hostd.guest;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.proto.guest.ReadFile;
import dev.ramet.proto.guest.ReadStream;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StartProcess;
import dev.ramet.proto.guest.StreamData;
import dev.ramet.proto.guest.WriteStream;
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

    private CompletableFuture<Response> admit(Request.Builder request) {
        return activity.admit(request.build(), _ -> new CompletableFuture<>());
    }

    private CompletableFuture<Response> readFile() {
        return admit(Request.newBuilder().setReadFile(ReadFile.getDefaultInstance()));
    }

    private CompletableFuture<Response> readStream() {
        return admit(Request.newBuilder().setReadStream(ReadStream.getDefaultInstance()));
    }

    private static Response streamData(String text) {
        return Response.newBuilder()
                .setStreamData(StreamData.newBuilder().setData(ByteString.copyFromUtf8(text)))
                .build();
    }

    private void startCommand() {
        admit(Request.newBuilder().setStartProcess(StartProcess.getDefaultInstance()))
                .complete(Response.getDefaultInstance());
    }

    @Test
    void idleTimeCountsFromTheEndOfTheLastCallOrCapture() {
        CompletableFuture<Response> call = readFile();
        assertThat(idleAfterASecond()).isZero();
        call.complete(Response.getDefaultInstance());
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
        CompletableFuture<Response> open = readFile();

        assertThat(activity.suspend(Duration.ZERO, frozen)).isTrue();

        assertThat(open.exceptionNow()).isSameAs(frozen);
        assertThat(readFile().exceptionNow()).isSameAs(frozen);
        activity.admitAgain();
        assertThat(readFile()).isNotDone();
    }

    @Test
    void aCommandThatNobodyReadsPreventsAnIdleSuspension() {
        startCommand();
        idleAfterASecond();

        assertThat(activity.suspend(Duration.ofMillis(1), frozen)).isFalse();
        assertThat(readFile()).isNotDone();
    }

    @Test
    void aStreamIsActivityOnlyWhenBytesMove() {
        readStream().complete(streamData(""));
        CompletableFuture<Response> read = readStream();
        assertThat(idleAfterASecond()).hasSeconds(1);
        readStream().complete(streamData(""));
        assertThat(idleAfterASecond()).hasSeconds(2);

        read.complete(streamData("news"));
        assertThat(idleAfterASecond()).hasSeconds(1);

        var _ = admit(Request.newBuilder().setWriteStream(WriteStream.getDefaultInstance()));
        assertThat(idleAfterASecond()).isZero();
    }

    @Test
    void anIdleSuspensionEndsAWaitOnAStream() {
        CompletableFuture<Response> read = readStream();
        idleAfterASecond();

        assertThat(activity.suspend(Duration.ofSeconds(1), frozen)).isTrue();

        assertThat(read.exceptionNow()).isSameAs(frozen);
    }
}
