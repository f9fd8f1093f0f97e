package dev.ramet.server.supervision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SupervisorTest {
    private static final long LOG_LIMIT_BYTES = 4096;
    private static final List<String> IDLE = List.of("sleep", "600");

    private final List<Supervisor> supervisors = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private Path home;

    @BeforeEach
    void makeHome(@TempDir Path temporary) throws IOException {
        home = temporary.resolve("a home");
        Files.createDirectories(home.resolve("run"));
        Files.createDirectories(home.resolve("logs"));
    }

    @AfterEach
    void stopEverything() throws Exception {
        for (Supervisor supervisor : supervisors) {
            supervisor.stop();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    @Test
    void restartsAKilledServiceAndLeavesTheOtherAlone() throws Exception {
        supervise(new Service(daemon("victim"), IDLE), new Service(daemon("bystander"), IDLE));
        ProcessHandle victim = awaitProcess("victim");
        ProcessHandle bystander = awaitProcess("bystander");

        victim.destroyForcibly();

        await().until(() ->
                process("victim").filter(next -> !next.equals(victim)).isPresent());
        assertThat(daemon("victim").failure()).contains("exited with status 137");
        assertThat(process("bystander")).contains(bystander);
        assertThat(daemon("bystander").failure()).isEmpty();
    }

    @Test
    void keepsTryingAServiceThatExitsAtOnce() throws Exception {
        supervise(shell("brief", "echo output; echo complaint >&2; echo run >>runs; exit 3"));

        await().ignoreExceptions()
                .until(() -> Files.readAllLines(home.resolve("runs")).size() >= 3);
        assertThat(daemon("brief").log().tail(20)).contains("output", "complaint", "brief exited with status 3");
    }

    @Test
    void startsAMissingProgramOnceItAppears() throws Exception {
        Path program = home.resolve("sleep");
        supervise(new Service(daemon("late"), List.of(program.toString(), "600")));
        await().until(() -> daemon("late").failure().isPresent());
        assertThat(daemon("late").failure().orElseThrow()).contains("could not start", program.toString());

        Files.createSymbolicLink(program, Path.of("/bin/sleep"));

        assertThat(awaitProcess("late").isAlive()).isTrue();
    }

    @Test
    void stopsServicesLastFirstWithoutCallingThatAFailure() throws Exception {
        String script = "trap 'echo %1$s >>order; exit' TERM; touch %1$s.ready; while :; do sleep 0.05; done";
        Supervisor supervisor =
                supervise(shell("first", script.formatted("first")), shell("second", script.formatted("second")));
        await().until(() -> Files.exists(home.resolve("first.ready")) && Files.exists(home.resolve("second.ready")));

        supervisor.stop();

        assertThat(Files.readAllLines(home.resolve("order"))).containsExactly("second", "first");
        assertThat(home.resolve("run")).isEmptyDirectory();
    }

    @Test
    void killsAServiceThatIgnoresSigterm() throws Exception {
        Daemon deaf = new Daemon("deaf", home, Duration.ofMillis(50));
        Process process = deaf.start(List.of("sh", "-c", "trap '' TERM; touch ready; exec sleep 600"), Map.of());
        await().until(() -> Files.exists(home.resolve("ready")));

        deaf.stop();

        assertThat(process.waitFor()).isEqualTo(137);
    }

    @Test
    void replacesWhatAKilledSupervisorLeftRunning() throws Exception {
        Process orphan = daemon("service").start(IDLE, Map.of());

        supervise(new Service(daemon("service"), IDLE));

        assertThat(orphan.waitFor()).isEqualTo(143);
        assertThat(awaitProcess("service").pid()).isNotEqualTo(orphan.pid());
    }

    @Test
    void neverSignalsAPidThatHasPassedToAnotherProcess() throws Exception {
        Process stranger = new ProcessBuilder(IDLE).start();
        try {
            ProcessIdentity real = ProcessIdentity.of(stranger.pid()).orElseThrow();
            for (String record : List.of(
                    new ProcessIdentity(real.bootId(), real.pid(), real.startTicks() - 1).format(),
                    new ProcessIdentity("an-earlier-boot", real.pid(), real.startTicks()).format(),
                    "\0\0torn")) {
                Files.writeString(home.resolve("run/service.identity"), record);
                Files.writeString(home.resolve("run/service.pid"), Long.toString(stranger.pid()));

                assertThat(daemon("service").isRunning()).isFalse();
                daemon("service").stop();

                assertThat(real.isRunning()).isTrue();
                assertThat(home.resolve("run")).isEmptyDirectory();
            }
        } finally {
            stranger.destroyForcibly();
        }
    }

    @Test
    void aDetachedDaemonLeadsItsOwnSessionUnderItsRecordedPid() throws Exception {
        daemon("detached").startDetached(IDLE);
        try {
            assertThat(ProcessIdentity.leadsSession(awaitProcess("detached").pid()))
                    .isTrue();
        } finally {
            daemon("detached").stop();
        }
    }

    @Test
    void rotatesALogWhileItsServiceKeepsWriting() throws Exception {
        supervise(shell("chatty", "seq 50000; until [ -e go ]; do sleep 0.05; done; echo later; exec sleep 600"));
        Path log = daemon("chatty").log().path();
        Path older = home.resolve("logs/chatty.log.1");
        await().until(() -> Files.exists(older) && Files.size(log) <= LOG_LIMIT_BYTES);

        Files.createFile(home.resolve("go"));

        await().until(() -> Files.readString(log).endsWith("later\n"));
        assertThat(Files.readString(log)).doesNotContain("\0");
        assertThat(Files.size(older)).isBetween(LOG_LIMIT_BYTES, 2 * LOG_LIMIT_BYTES);
    }

    private Supervisor supervise(Service... services) {
        Supervisor supervisor =
                new Supervisor(List.of(services), daemon("supervisor").log(), LOG_LIMIT_BYTES);
        supervisors.add(supervisor);
        threads.add(Thread.ofPlatform().start(() -> {
            try {
                supervisor.run();
            } catch (InterruptedException interrupted) {
                throw new AssertionError(interrupted);
            }
        }));
        return supervisor;
    }

    private Daemon daemon(String name) {
        return new Daemon(name, home, Duration.ofSeconds(30));
    }

    private Service shell(String name, String script) {
        return new Service(daemon(name), List.of("sh", "-c", script));
    }

    private Optional<ProcessHandle> process(String name) throws IOException {
        return SmallFiles.read(home.resolve("run/" + name + ".pid"))
                .map(Long::parseLong)
                .flatMap(ProcessHandle::of);
    }

    private ProcessHandle awaitProcess(String name) {
        return await().until(() -> process(name), Optional::isPresent).orElseThrow();
    }
}
