package dev.ramet.activities.run;

import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.workflows.Problem;

/** How a step ended in a VM that lived through it. */
sealed interface StepEnd {
    record Exited(CommandResult result) implements StepEnd {}

    /** The guest refused a file or the command. The files before that have been written. */
    record Refused(Problem problem) implements StepEnd {}

    default boolean failed() {
        return !(this instanceof Exited(CommandResult result) && result.exitCode() == 0 && !result.timedOut());
    }
}
