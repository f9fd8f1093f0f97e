package dev.ramet.activities.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.Requests;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.run.CheckpointedRun.StepInput;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A step that has passed every check. {@code command} and {@code metadata} are JSON. */
record Submission(String key, String command, String metadata, StepPlan plan) {
    private static final int MAX_KEY_BYTES = 255;
    private static final int MAX_METADATA_BYTES = 64 * 1024;
    private static final int MAX_AT_ONCE = 10_000;

    /** A refusal names the step by its place in the list. */
    static List<Submission> ofAll(String tenantId, List<StepInput> inputs, InputFiles files) {
        if (inputs.size() > MAX_AT_ONCE) {
            throw ProblemException.invalid(
                    "steps", "must have at most %d entries, not %d".formatted(MAX_AT_ONCE, inputs.size()));
        }
        List<Submission> submissions = new ArrayList<>();
        for (StepInput input : inputs) {
            try {
                submissions.add(of(tenantId, input, files));
            } catch (ProblemException refusal) {
                throw refusal.code() == ProblemCode.INVALID_REQUEST
                        ? new ProblemException(
                                refusal.code(), "steps.%d.%s".formatted(submissions.size(), refusal.getMessage()))
                        : refusal;
            }
        }
        return submissions;
    }

    static Submission of(String tenantId, StepInput input, InputFiles files) {
        Requests.refuseUnknown(input.unknownFields());
        String key = checkedKey(input.key());
        Object metadata = requireNonNullElse(input.metadata(), Map.of());
        if (!(metadata instanceof Map)) {
            throw ProblemException.invalid("metadata", "must be a JSON object");
        }
        Command command = new Command(
                        Command.argvOf("command", input.command()),
                        input.cwd(),
                        input.env(),
                        input.user(),
                        Command.stdinOf(input.stdin(), input.stdinBase64()),
                        input.timeout())
                .checked();
        return new Submission(
                key,
                StrictJson.write(requireNonNull(input.command())),
                Limits.text("metadata", StrictJson.write(metadata), MAX_METADATA_BYTES),
                new StepPlan(
                        command.argv(),
                        files.admit(tenantId, "files", input.files()),
                        command.cwd(),
                        Limits.env(command.env()),
                        command.user(),
                        Base64.getEncoder().encodeToString(command.stdin().toByteArray()),
                        command.timeoutSeconds()));
    }

    static String checkedKey(@Nullable String key) {
        return Limits.requiredText("key", key, MAX_KEY_BYTES);
    }

    /** Stored for good: a new field of the plan may join the digest only when it is given. */
    String digest() {
        return Ids.digest(metadata, StrictJson.write(plan));
    }
}
