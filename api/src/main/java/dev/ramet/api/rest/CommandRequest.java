package dev.ramet.api.rest;

import dev.ramet.activities.guest.Command;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The body of exec. */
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
        return new Command(
                Command.argvOf("command", command), cwd, env, user, Command.stdinOf(stdin, stdinBase64), timeout);
    }
}
