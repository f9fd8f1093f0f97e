package dev.ramet.activities.evaluation.trial;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.proto.guest.Exit;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A folder of this machine in a guest's place, with real sh and git, and none of the machine's git settings. */
final class LocalWorkspace implements Workspace {
    final Path root;
    final Path scratch;
    final List<String> ran = new ArrayList<>();
    final Map<String, String> env = new HashMap<>();
    final Map<String, Duration> timeouts = new HashMap<>();

    /** What every process is said to have taken. */
    Duration duration = Duration.ZERO;

    private final Path folder;

    LocalWorkspace(Path folder) throws IOException {
        this.folder = folder;
        root = Files.createDirectories(folder.resolve("work: space"));
        scratch = folder.resolve("scratch");
    }

    /** Returns its output. */
    String sh(String script) {
        GuestProcesses.Finished finished = execute(List.of("sh", "-ec", script));
        assertThat(finished.exit().getExitCode())
                .as(finished.stderr().toStringUtf8())
                .isZero();
        return finished.stdout().toStringUtf8();
    }

    @Override
    public GuestProcesses.Finished run(String key, List<String> argv, Duration timeout) {
        ran.add(key);
        timeouts.put(key, timeout);
        return execute(argv.stream()
                .map(word -> word.startsWith("/var/tmp/") ? scratch.toString() : word)
                .toList());
    }

    @Override
    public void write(Map<String, Blob> files) {
        files.forEach((path, blob) -> {
            try {
                Files.write(root.resolve(path), Base64.getDecoder().decode(blob.base64()));
            } catch (IOException e) {
                throw new ProblemException(ProblemCode.INVALID_REQUEST, "cannot write " + path);
            }
        });
    }

    @Override
    public GuestFiles.Download read(String path) {
        Path file = root.resolve(path);
        if (!Files.isRegularFile(file)) {
            throw new ProblemException(
                    Files.exists(file) ? ProblemCode.INVALID_REQUEST : ProblemCode.FILE_NOT_FOUND, "not a file");
        }
        return sink -> Files.copy(file, sink);
    }

    private GuestProcesses.Finished execute(List<String> argv) {
        Path stdout = folder.resolve("stdout");
        Path stderr = folder.resolve("stderr");
        ProcessBuilder builder = new ProcessBuilder(argv)
                .directory(root.toFile())
                .redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile());
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().putAll(env);
        builder.environment().put("GIT_CONFIG_NOSYSTEM", "1");
        for (String role : List.of("AUTHOR", "COMMITTER")) {
            builder.environment().put("GIT_" + role + "_NAME", "Test");
            builder.environment().put("GIT_" + role + "_EMAIL", "test@localhost");
        }
        try {
            int code = builder.start().waitFor();
            return new GuestProcesses.Finished(
                    "process",
                    Exit.newBuilder()
                            .setExitCode(code)
                            .setTimedOut(code == 124)
                            .setDurationMicros(duration.toNanos() / 1000)
                            .build(),
                    ByteString.copyFrom(Files.readAllBytes(stdout)),
                    ByteString.copyFrom(Files.readAllBytes(stderr)),
                    false);
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
