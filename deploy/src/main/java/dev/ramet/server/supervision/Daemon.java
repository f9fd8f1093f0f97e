package dev.ramet.server.supervision;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A named background process, tracked in files so that any later program can find it and stop it. */
public final class Daemon {
    private final String name;
    private final Path home;
    private final Duration stopGrace;

    /** The daemon runs in {@code home}, which must have the folders {@code run} and {@code logs}. */
    public Daemon(String name, Path home, Duration stopGrace) {
        this.name = name;
        this.home = home;
        this.stopGrace = stopGrace;
    }

    public String name() {
        return name;
    }

    public LogFile log() {
        return new LogFile(home.resolve("logs").resolve(name + ".log"));
    }

    /** Starts the command, after stopping any process that an earlier start left running. */
    Process start(List<String> command, Map<String, String> extraEnvironment) throws IOException, InterruptedException {
        try {
            log().append("starting " + name);
        } catch (IOException _) {
            // On a full disk, only running services can delete anything.
        }
        // After the log, so that on a full disk the new records have the room of the old.
        stop();
        // A file, unlike a pipe, keeps working when the program that started the daemon dies.
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().putAll(extraEnvironment);
        Process process = builder.directory(home.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(Redirect.appendTo(log().path().toFile()))
                .redirectErrorStream(true)
                .start();
        try {
            Optional<ProcessIdentity> identity = ProcessIdentity.of(process.pid());
            if (identity.isPresent()) {
                SmallFiles.writePublic(runFile("identity"), identity.get().format());
                SmallFiles.writePublic(runFile("pid"), Long.toString(process.pid()));
            }
        } catch (IOException failure) {
            // Nobody could ever stop a process that is not on record.
            process.destroyForcibly();
            throw failure;
        }
        return process;
    }

    /** Starts the command in a session of its own, which no signal from a terminal reaches. */
    public void startDetached(List<String> command) throws IOException, InterruptedException {
        Process process =
                start(Stream.concat(Stream.of("setsid"), command.stream()).toList(), Map.of());
        // When sudo returns it hangs up its terminal, which would end a process still in that session.
        while (process.isAlive() && !ProcessIdentity.leadsSession(process.pid())) {
            Thread.sleep(Duration.ofMillis(5));
        }
    }

    public boolean isRunning() throws IOException {
        Optional<ProcessIdentity> identity = identity();
        return identity.isPresent() && identity.get().isRunning();
    }

    public void stop() throws IOException, InterruptedException {
        Optional<ProcessIdentity> identity = identity();
        if (identity.isPresent()) {
            identity.get().stop(stopGrace);
        }
        Files.deleteIfExists(runFile("pid"));
        Files.deleteIfExists(runFile("identity"));
    }

    /** How the daemon last failed since {@link #forgetFailure}, as a phrase to follow its name. */
    public Optional<String> failure() throws IOException {
        return SmallFiles.read(runFile("failure"));
    }

    public void forgetFailure() throws IOException {
        Files.deleteIfExists(runFile("failure"));
    }

    void recordFailure(String phrase) throws IOException {
        log().append(name + " " + phrase);
        SmallFiles.writePublic(runFile("failure"), phrase);
    }

    private Optional<ProcessIdentity> identity() throws IOException {
        return SmallFiles.read(runFile("identity")).flatMap(ProcessIdentity::parse);
    }

    private Path runFile(String extension) {
        return home.resolve("run").resolve(name + "." + extension);
    }
}
