package dev.ramet.activities.template;

import dev.ramet.activities.template.dockerfile.Instruction;
import java.util.List;
import java.util.stream.Stream;

/** The arguments that a {@code RUN} stands for. */
final class RunCommand {
    /** The kernel reads a "#!" line only from a file. */
    private static final String RUN_SCRIPT = """
            script=/dev/shm/.ramet-script-$$
            printf %s "$1" >$script && chmod +x $script && $script
            status=$?
            rm -f $script
            exit $status
            """;

    private RunCommand() {}

    static List<String> argvOf(Instruction run, List<String> shell) {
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
