package dev.ramet.api.rest;

import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestProcesses;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A command whose input may stay open, as that of a terminal always does. */
@Schema(requiredProperties = "command")
record ProcessRequest(
        @Nullable Object command,
        @Nullable String cwd,
        @Nullable Map<String, String> env,
        @Nullable String user,
        @Nullable String stdin,
        @Nullable String stdinBase64,
        @Nullable Double timeout,
        @Nullable Boolean stdinOpen,
        @Nullable SizeRequest pty) {

    /** Returns the process's id. */
    String startIn(GuestProcesses processes, String idempotencyKey) {
        Command checked = new CommandRequest(command, cwd, env, user, stdin, stdinBase64, timeout).toCommand();
        return processes.start(
                idempotencyKey, checked, Boolean.TRUE.equals(stdinOpen), pty == null ? null : pty.toSize());
    }
}
