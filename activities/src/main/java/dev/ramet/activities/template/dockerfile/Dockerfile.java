package dev.ramet.activities.template.dockerfile;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.workflows.ProblemCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Dockerfile that has passed every check which needs no variable's value.
 *
 * @param globals the {@code ARG}s before the first {@code FROM}
 */
public record Dockerfile(Syntax syntax, List<Instruction> globals, List<Stage> stages) {
    private static final int MAX_BYTES = 256 * 1024;
    private static final int MAX_INSTRUCTIONS = 500;
    private static final int MAX_STAGES = 64;
    private static final int MAX_HEREDOC_MARKS = 1000;
    private static final Pattern REMOTE = Pattern.compile("[a-z]++://.*|git@.*");

    /** {@code name} is in lower case. A stage without one has its number. */
    public record Stage(int number, String name, String base, Instruction from, List<Instruction> instructions) {}

    /** A variable, whose name and value are not yet expanded. An {@code ARG} may have no value. */
    public record Assignment(String name, @Nullable String value) {}

    public static Dockerfile parse(String text) {
        InstructionReader reader = new InstructionReader(Limits.requiredText("dockerfile", text, MAX_BYTES));
        // Each may cost a search to the end of the file.
        if (text.split("<<", -1).length > MAX_HEREDOC_MARKS) {
            throw ProblemException.invalid("dockerfile", "may have '<<' at most %d times".formatted(MAX_HEREDOC_MARKS));
        }
        Dockerfile dockerfile = new Dockerfile(reader.syntax(), new ArrayList<>(), new ArrayList<>());
        try {
            int count = 0;
            for (Optional<Instruction> next = reader.read(); next.isPresent(); next = reader.read()) {
                require(
                        ++count <= MAX_INSTRUCTIONS,
                        "there may be at most %d instructions".formatted(MAX_INSTRUCTIONS));
                dockerfile.add(next.get());
            }
        } catch (IllegalArgumentException mistake) {
            throw new ProblemException(ProblemCode.INVALID_REQUEST, locate(reader.line(), mistake.getMessage()));
        }
        if (dockerfile.stages.isEmpty()) {
            throw ProblemException.invalid("dockerfile", "has no FROM");
        }
        return dockerfile;
    }

    public static String locate(int line, @Nullable String cause) {
        return "Dockerfile, line %d: %s".formatted(line, cause);
    }

    public Stage target(@Nullable String name) {
        return name == null
                ? stages.getLast()
                : stageBefore(stages.size(), name)
                        .orElseThrow(() -> ProblemException.invalid(
                                "target", "the Dockerfile has no stage " + ProblemException.quote(name)));
    }

    public Optional<Stage> stageBefore(int number, String nameOrNumber) {
        return stages.subList(0, number).stream()
                .filter(stage -> stage.name().equalsIgnoreCase(nameOrNumber)
                        || nameOrNumber.equals(Integer.toString(stage.number())))
                .findFirst();
    }

    public List<String> words(Instruction instruction) {
        return instruction.list() != null ? instruction.list() : syntax.words(instruction.arguments());
    }

    public List<Assignment> assignments(Instruction instruction) {
        List<String> words = syntax.words(instruction.arguments());
        boolean isEnv = instruction.keyword() == Instruction.Keyword.ENV;
        if (isEnv && !words.getFirst().contains("=") && words.size() > 1) {
            String name = words.getFirst();
            return List.of(new Assignment(
                    name, instruction.arguments().substring(name.length()).strip()));
        }
        return words.stream()
                .map(word -> {
                    int equals = word.indexOf('=');
                    require(equals > 0 || (equals < 0 && !isEnv), ProblemException.quote(word) + " must be NAME=VALUE");
                    return equals < 0
                            ? new Assignment(word, null)
                            : new Assignment(word.substring(0, equals), word.substring(equals + 1));
                })
                .toList();
    }

    private void add(Instruction instruction) {
        check(instruction);
        if (instruction.keyword() == Instruction.Keyword.FROM) {
            addStage(instruction);
        } else if (stages.isEmpty()) {
            require(instruction.keyword() == Instruction.Keyword.ARG, "only ARG may come before FROM");
            globals.add(instruction);
        } else {
            stages.getLast().instructions().add(instruction);
        }
    }

    private void addStage(Instruction from) {
        List<String> words = syntax.words(from.arguments());
        boolean isNamed = words.size() == 3 && words.get(1).equalsIgnoreCase("as");
        require(words.size() == 1 || isNamed, "write FROM IMAGE, or FROM IMAGE AS NAME");
        require(stages.size() < MAX_STAGES, "there may be at most %d stages".formatted(MAX_STAGES));
        String name = isNamed ? words.getLast().toLowerCase(Locale.ROOT) : Integer.toString(stages.size());
        require(
                stageBefore(stages.size(), name).isEmpty(),
                "an earlier stage is named " + ProblemException.quote(name));
        stages.add(new Stage(stages.size(), name, words.getFirst(), from, new ArrayList<>()));
    }

    private void check(Instruction instruction) {
        switch (instruction.keyword()) {
            case RUN ->
                require(
                        instruction.flags().stream()
                                .allMatch(mount -> ("," + mount.value() + ",").contains(",type=cache,")),
                        "RUN --mount is supported only with type=cache; give a build its secrets with 'secrets'");
            case COPY, ADD -> {
                List<String> words = words(instruction);
                require(words.size() > 1, instruction.keyword() + " needs a source and a destination");
                require(
                        words.stream().noneMatch(REMOTE.asMatchPredicate()),
                        "a URL is not supported as a source; fetch it in a RUN");
                words.forEach(this::rehearse);
            }
            case ARG, ENV -> assignments(instruction).forEach(each -> rehearse(requireNonNullElse(each.value(), "")));
            case FROM, WORKDIR, USER -> rehearse(instruction.arguments());
            case SHELL ->
                require(
                        instruction.list() != null && !instruction.list().isEmpty(),
                        "SHELL takes a JSON list, such as [\"bash\", \"-c\"]");
            case CMD, ENTRYPOINT, HEALTHCHECK, EXPOSE, LABEL, MAINTAINER, STOPSIGNAL, VOLUME -> {}
        }
    }

    private void rehearse(String word) {
        var _ = syntax.expand(word, _ -> "x");
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}
