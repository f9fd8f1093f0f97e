package dev.ramet.activities.template;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.NetworkLimits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestBuild;
import dev.ramet.activities.template.dockerfile.Instruction;
import dev.ramet.activities.template.dockerfile.Syntax;
import dev.ramet.proto.guest.Exit;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One {@code RUN}.
 *
 * @param folders those that it may count on, each with the owner that it gets if it is missing
 * @param secrets the variables that hold placeholders
 */
record Run(Command command, Map<String, String> folders, Set<String> secrets) {
    /** They need no {@code ARG}. */
    private static final Pattern PROXY_ARG = Pattern.compile("(?i)(https?|ftp|no|all)_proxy");

    /** The kernel reads a "#!" line only from a file. */
    private static final String RUN_SCRIPT = """
            script=/dev/shm/.ramet-script-$$
            printf %s "$1" >$script && chmod +x $script && $script
            status=$?
            rm -f $script
            exit $status
            """;

    static Run of(Instruction run, Syntax syntax, StageState state, Definition definition) {
        Map<String, String> variables = state.variables();
        Map<String, String> folders = new TreeMap<>(Map.of(state.resolve("."), ""));
        for (Instruction.Flag mount : run.flags()) {
            Map<String, String> fields = new HashMap<>();
            for (String field : Splitter.on(',')
                    .split(Limits.text(
                            "--mount", syntax.expand(mount.value(), variables::get), Command.MAX_PATH_BYTES))) {
                String[] parts = field.split("=", 2);
                fields.put(parts[0].replaceFirst("^(dst|destination)$", "target"), parts[parts.length - 1]);
            }
            folders.put(
                    state.resolve(fields.getOrDefault("target", ".")),
                    fields.getOrDefault("uid", "0") + ":" + fields.getOrDefault("gid", "0"));
        }
        definition.buildArgs().forEach((name, value) -> {
            if (PROXY_ARG.matcher(name).matches()) {
                variables.putIfAbsent(name, value);
            }
        });
        Set<String> secrets =
                new TreeSet<>(requireNonNullElse(definition.network().secretIds(), Map.<String, String>of())
                        .keySet());
        if (!secrets.isEmpty()) {
            // The sandbox has these, and an image's own would hide them.
            variables.keySet().removeAll(secrets);
            variables.keySet().removeAll(NetworkLimits.TRUST_VARIABLES);
        }
        return new Run(state.command(argvOf(run, state.shell), variables).checked(), folders, secrets);
    }

    List<Object> inputs() {
        return Arrays.asList("run", command.argv(), command.env(), command.cwd(), command.user(), folders, secrets);
    }

    void perform(GuestBuild guest, Transcript transcript) throws IOException {
        for (Map.Entry<String, String> folder : folders.entrySet()) {
            Copy.makeFolder(folder.getKey(), folder.getValue(), guest);
        }
        Exit exit = guest.run(command, transcript::hear);
        if (exit.getExitCode() != 0) {
            throw transcript.failure("the command", exit);
        }
    }

    private static List<String> argvOf(Instruction run, List<String> shell) {
        if (run.list() != null) {
            return run.list();
        }
        StringBuilder script = new StringBuilder(run.arguments());
        if (run.heredocs().size() == 1
                && run.arguments()
                        .replace(" ", "")
                        .equals(run.heredocs().getFirst().marker())) {
            script = new StringBuilder(run.heredocs().getFirst().content());
            if (script.indexOf("#!") == 0) {
                return List.of("/bin/sh", "-c", RUN_SCRIPT, "sh", script.toString());
            }
        } else {
            for (Instruction.Heredoc heredoc : run.heredocs()) {
                script.append('\n').append(heredoc.content()).append(heredoc.name());
            }
        }
        return Stream.concat(shell.stream(), Stream.of(script.toString())).toList();
    }
}
