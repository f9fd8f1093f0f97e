package dev.ramet.api.rest;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.api.guest.Command;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The body of exec and of starting a process. */
@Schema(requiredProperties = "command")
record CommandRequest(
        @Nullable Object command,
        @Nullable String cwd,
        @Nullable Map<String, String> env,
        @Nullable String user,
        @Nullable String stdin,
        @Nullable String stdinBase64,
        @Nullable Double timeout) {

    Command toCommand() {
        return new Command(argv(), cwd, env, user, stdinBytes(), timeout);
    }

    private List<String> argv() {
        return switch (command) {
            case String script -> Command.shell(script);
            case List<?> words
            when words.stream().allMatch(String.class::isInstance) ->
                words.stream().map(String.class::cast).toList();
            case null, default -> throw ProblemException.invalid("command", "must be a string or a list of strings");
        };
    }

    private ByteString stdinBytes() {
        if (stdinBase64 == null) {
            return stdin == null ? ByteString.EMPTY : ByteString.copyFrom(Limits.utf8("stdin", stdin));
        }
        if (stdin != null) {
            throw ProblemException.invalid("stdin_base64", "cannot be given together with stdin");
        }
        try {
            return ByteString.copyFrom(Base64.getDecoder().decode(stdinBase64));
        } catch (IllegalArgumentException _) {
            throw ProblemException.invalid("stdin_base64", "must be standard base64, without line breaks");
        }
    }
}
