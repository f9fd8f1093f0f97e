package dev.ramet.activities.guest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.proto.guest.StartProcess;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A process to start. The limits keep it within one 2 MiB message to the guest, and within what execve takes. */
public record Command(
        List<String> argv,
        @Nullable String cwd,
        @Nullable Map<String, String> env,
        @Nullable String user,
        ByteString stdin,
        @Nullable Double timeoutSeconds) {
    public static final int MAX_PATH_BYTES = 4095;

    private static final int MAX_ARGUMENTS = 16_384;
    private static final int MAX_ARGUMENT_BYTES = 128 * 1024 - 1;
    private static final int MAX_ARGV_BYTES = 512 * 1024;
    private static final int MAX_USER_BYTES = 255;
    private static final int MAX_STDIN_BYTES = 1024 * 1024;
    private static final Duration MAX_TIMEOUT = Duration.ofDays(365);

    /** From JSON: a string for sh, or a list of arguments. */
    public static List<String> argvOf(String field, @Nullable Object command) {
        return checkedArgv(
                field,
                switch (command) {
                    case String script -> List.of("sh", "-c", Limits.requiredText(field, script, MAX_ARGUMENT_BYTES));
                    case List<?> words
                    when words.stream().allMatch(String.class::isInstance) ->
                        words.stream().map(String.class::cast).toList();
                    case null, default ->
                        throw ProblemException.invalid(field, "must be a string or a list of strings");
                });
    }

    public static ByteString stdinOf(@Nullable String text, @Nullable String base64) {
        if (base64 == null) {
            return text == null ? ByteString.EMPTY : ByteString.copyFrom(Limits.utf8("stdin", text));
        }
        if (text != null) {
            throw ProblemException.invalid("stdin_base64", "cannot be given together with stdin");
        }
        return ByteString.copyFrom(Limits.base64("stdin_base64", base64));
    }

    /** Refuses now what starting it would refuse. */
    public Command checked() {
        toRequest("");
        return this;
    }

    StartProcess toRequest(String processId) {
        if (stdin.size() > MAX_STDIN_BYTES) {
            throw ProblemException.invalid(
                    "stdin",
                    "must be at most %d bytes, not %d; write a file instead".formatted(MAX_STDIN_BYTES, stdin.size()));
        }
        return StartProcess.newBuilder()
                .setProcessId(processId)
                .addAllArgv(checkedArgv("command", argv))
                .setCwd(cwd == null ? "" : Limits.text("cwd", cwd, MAX_PATH_BYTES))
                .putAllEnv(new TreeMap<>(Limits.env(env)))
                .setUser(user == null ? "" : Limits.text("user", user, MAX_USER_BYTES))
                .setStdin(stdin)
                .setTimeoutMillis(timeoutMillis())
                .build();
    }

    private static List<String> checkedArgv(String field, List<String> argv) {
        if (argv.isEmpty() || argv.getFirst().isEmpty()) {
            throw ProblemException.invalid(field, "must name a program");
        }
        long bytes = 0;
        for (int index = 0; index < argv.size(); index++) {
            bytes += Limits.text(field + "." + index, argv.get(index), MAX_ARGUMENT_BYTES)
                    .getBytes(UTF_8)
                    .length;
        }
        if (argv.size() > MAX_ARGUMENTS || bytes > MAX_ARGV_BYTES) {
            throw ProblemException.invalid(
                    field, "must be at most %d arguments and %d bytes in all".formatted(MAX_ARGUMENTS, MAX_ARGV_BYTES));
        }
        return argv;
    }

    private long timeoutMillis() {
        if (timeoutSeconds == null) {
            return 0;
        }
        if (timeoutSeconds <= 0) {
            throw ProblemException.invalid("timeout", "must be more than 0 seconds; leave it out for no limit");
        }
        return Limits.seconds("timeout", timeoutSeconds, MAX_TIMEOUT).toMillis();
    }
}
