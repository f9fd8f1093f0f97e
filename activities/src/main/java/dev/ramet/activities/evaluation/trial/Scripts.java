package dev.ramet.activities.evaluation.trial;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestProcesses;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;

/** The shell scripts that run in a guest, from this module's resources. */
final class Scripts {
    /** A bound on each, which is not counted as the candidate's time. */
    static final Duration TIMEOUT = Duration.ofMinutes(10);

    static final String BASELINE = load("repositories.sh") + load("baseline.sh");
    static final String DIFF = load("repositories.sh") + load("diff.sh");
    static final String MATCHES = load("matches.sh");

    private static final int MAX_COMPLAINT_CHARS = 300;

    private Scripts() {}

    /** The strings in output that ends each with NUL. */
    static List<String> fields(ByteString output, int limit) {
        List<String> fields = List.of(output.toStringUtf8().split("\0", limit + 1));
        return fields.subList(0, fields.size() - 1);
    }

    /** How a process failed, with the end of what it said. */
    static String complaint(GuestProcesses.Finished process) {
        String ending = process.exit().getTimedOut()
                ? "ran out of time"
                : "exited with " + process.exit().getExitCode();
        String said = lastLine(process.stderr());
        return said.isEmpty() ? ending : ending + ": " + ProblemException.abridge(said, MAX_COMPLAINT_CHARS);
    }

    /** The last line that is not blank, or nothing. */
    static String lastLine(ByteString output) {
        String text = output.toStringUtf8().stripTrailing();
        return text.substring(Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1)
                .strip();
    }

    private static String load(String name) {
        try (InputStream script = Scripts.class.getResourceAsStream("/dev/ramet/evaluation/" + name)) {
            return new String(requireNonNull(script, name).readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
