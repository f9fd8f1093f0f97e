package dev.ramet.hostd;

import dev.ramet.hostd.command.Collect;
import dev.ramet.hostd.command.Doctor;
import dev.ramet.hostd.command.Serve;
import dev.ramet.hostd.command.Teardown;
import dev.ramet.hostd.failure.HostException;
import java.io.IOException;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The daemon that runs one host's sandboxes. */
@Command(
        name = "hostd",
        description = "Runs this host's sandboxes.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        subcommands = {Serve.class, Teardown.class, Collect.class, Doctor.class})
public final class Hostd {
    private Hostd() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Hostd())
                .setExecutionExceptionHandler((failure, command, _) -> {
                    if (!(failure instanceof IOException || failure instanceof HostException)) {
                        throw failure;
                    }
                    command.getErr().println("hostd: " + failure);
                    return 1;
                })
                .execute(arguments));
    }
}
