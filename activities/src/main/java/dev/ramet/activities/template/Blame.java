package dev.ramet.activities.template;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.template.dockerfile.Dockerfile;
import dev.ramet.activities.template.dockerfile.Instruction;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Turns what the user's input has caused into the build's failure, and lets every other failure pass. */
final class Blame {
    private static final Set<ProblemCode> CAUSED_BY_INPUT = Set.of(
            ProblemCode.INVALID_REQUEST,
            ProblemCode.FILE_NOT_FOUND,
            ProblemCode.SANDBOX_FULL,
            ProblemCode.BUILD_FAILED);

    interface Work<T> {
        T run() throws IOException;
    }

    private Blame() {}

    /** A failure in a stage that this instruction needs has its own line already. */
    static <T> T at(Instruction instruction, Work<T> work) {
        return input(
                work,
                cause -> cause.startsWith("Dockerfile, line ") ? cause : Dockerfile.locate(instruction.line(), cause));
    }

    static <T> T input(Work<T> work, UnaryOperator<String> wording) {
        String cause;
        try {
            return work.run();
        } catch (IOException | IllegalArgumentException failure) {
            cause = String.valueOf(failure.getMessage());
        } catch (ProblemException failure) {
            if (!CAUSED_BY_INPUT.contains(failure.code())) {
                throw failure;
            }
            cause = failure.problem().detail()
                    + (failure.code() == ProblemCode.SANDBOX_FULL ? "; raise disk_mib or memory_mib" : "");
        }
        throw new ProblemException(ProblemCode.BUILD_FAILED, wording.apply(ProblemException.abridge(cause, 8000)));
    }
}
