package dev.ramet.activities.template;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.template.archive.BuildContext;
import dev.ramet.activities.template.archive.FileTree;
import dev.ramet.activities.template.archive.GuestTree;
import dev.ramet.activities.template.dockerfile.Dockerfile;
import dev.ramet.activities.template.dockerfile.Instruction;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries out a Dockerfile. A stage is built once, and only if something needs it. */
final class Stages {
    private static final Map<String, String> PLATFORM_ARGS = Map.of(
            "TARGETPLATFORM",
            "linux/amd64",
            "TARGETOS",
            "linux",
            "TARGETARCH",
            "amd64",
            "TARGETVARIANT",
            "",
            "BUILDPLATFORM",
            "linux/amd64",
            "BUILDOS",
            "linux",
            "BUILDARCH",
            "amd64",
            "BUILDVARIANT",
            "");

    private final Build build;
    private final BuildTools tools;
    private final Workshop workshop;
    private final Bases bases;
    private final Transcript transcript;
    private final Dockerfile dockerfile;
    private final Map<String, String> globalArgs = new TreeMap<>(PLATFORM_ARGS);
    private final Map<Integer, StageState> built = new HashMap<>();
    private @Nullable BuildContext context;

    Stages(Build build, BuildTools tools, Workshop workshop, Bases bases, Transcript transcript) {
        this.build = build;
        this.tools = tools;
        this.workshop = workshop;
        this.bases = bases;
        this.transcript = transcript;
        this.dockerfile = Dockerfile.parse(requireNonNull(build.definition().dockerfile()));
    }

    StageState buildTarget() {
        for (Instruction global : dockerfile.globals()) {
            Blame.at(global, () -> declare(global, globalArgs, () -> globalArgs));
        }
        return build(dockerfile.target(build.definition().target()));
    }

    private StageState build(Dockerfile.Stage stage) {
        if (!built.containsKey(stage.number())) {
            StageState state = Blame.at(stage.from(), () -> begin(stage));
            for (Instruction instruction : stage.instructions()) {
                Blame.at(instruction, () -> perform(instruction, stage, state));
            }
            built.put(stage.number(), state);
        }
        return built.get(stage.number());
    }

    private StageState begin(Dockerfile.Stage stage) throws IOException {
        String platform = expand(stage.from().flag("platform").orElse(""), globalArgs);
        if (!platform.isEmpty() && !platform.matches("(linux/)?(amd64|x86_64)")) {
            throw new IllegalArgumentException("the only platform is linux/amd64");
        }
        String base = expand(stage.base(), globalArgs);
        Optional<StageState> earlier =
                dockerfile.stageBefore(stage.number(), base).map(this::build);
        announce(stage.from());
        return earlier.isPresent() ? earlier.get().copy() : bases.named(base);
    }

    private StageState perform(Instruction instruction, Dockerfile.Stage stage, StageState state) throws IOException {
        Snapshot source = instruction.flag("from").isPresent() ? sourceOf(instruction, stage, state) : null;
        announce(instruction);
        Map<String, String> variables = state.variables();
        switch (instruction.keyword()) {
            case RUN -> run(instruction, state);
            case COPY, ADD -> copy(Copy.of(instruction, dockerfile, state), source, state);
            case ARG -> declare(instruction, state.args, state::variables);
            case ENV ->
                dockerfile.assignments(instruction).forEach(each -> {
                    String name = expand(each.name(), variables);
                    state.args.remove(name);
                    state.env.put(name, expand(requireNonNull(each.value()), variables));
                    var _ = Limits.env(state.env);
                });
            case WORKDIR -> enter(state.resolve(expand(instruction.arguments(), variables)), state);
            case USER -> state.user = Limits.requiredText("USER", expand(instruction.arguments(), variables), 255);
            case SHELL -> state.shell = requireNonNull(instruction.list());
            case CMD, ENTRYPOINT, HEALTHCHECK -> transcript.say("(no effect: give the build 'start' and 'ready')");
            case FROM, EXPOSE, LABEL, MAINTAINER, STOPSIGNAL, VOLUME -> transcript.say("(no effect)");
        }
        return state;
    }

    private Map<String, String> declare(
            Instruction instruction, Map<String, String> args, Supplier<Map<String, String>> variables) {
        for (Dockerfile.Assignment each : dockerfile.assignments(instruction)) {
            String value = build.definition().buildArgs().get(each.name());
            if (value == null) {
                value = each.value() == null ? globalArgs.get(each.name()) : expand(each.value(), variables.get());
            }
            if (value != null) {
                args.put(each.name(), value);
                var _ = Limits.variables("ARG", args);
            }
        }
        return args;
    }

    private void run(Instruction instruction, StageState state) throws IOException {
        Run run = Run.of(instruction, dockerfile.syntax(), state, build.definition());
        state.snapshot = workshop.step(
                state.snapshot,
                run.inputs(),
                sandbox -> run.perform(tools.guests().buildOf(sandbox), transcript));
    }

    private void enter(String folder, StageState state) throws IOException {
        state.workdir = folder;
        state.snapshot = workshop.step(
                state.snapshot,
                List.of("folder", folder, state.user),
                sandbox -> Copy.makeFolder(folder, state.user, tools.guests().buildOf(sandbox)));
    }

    private Snapshot sourceOf(Instruction copy, Dockerfile.Stage stage, StageState state) throws IOException {
        String name = expand(copy.flag("from").orElseThrow(), state.variables());
        if (dockerfile.stageBefore(stage.number(), name).isEmpty()
                && dockerfile.stageBefore(dockerfile.stages().size(), name).isPresent()) {
            throw new IllegalArgumentException("--from can name only an earlier stage");
        }
        Optional<StageState> earlier =
                dockerfile.stageBefore(stage.number(), name).map(this::build);
        return (earlier.isPresent() ? earlier.get() : bases.named(name)).snapshot;
    }

    private void copy(Copy copy, @Nullable Snapshot source, StageState state) throws IOException {
        if (source == null) {
            BuildContext files = context();
            List<String> sources = copy.sourcesIn(files, "the context, or .dockerignore leaves it out");
            List<Object> inputs =
                    List.of("copy", copy, sources.stream().map(files::digestOf).toList());
            state.snapshot = workshop.step(
                    state.snapshot,
                    inputs,
                    sandbox -> copy.perform(
                            files, sources, treeOf(sandbox), tools.guests().buildOf(sandbox)));
            return;
        }
        state.snapshot = workshop.step(
                state.snapshot,
                List.of("copy from", copy, source.storedId()),
                sandbox -> workshop.visit(source, other -> {
                    FileTree files = treeOf(other);
                    copy.perform(
                            files,
                            copy.sourcesIn(files, "that stage"),
                            treeOf(sandbox),
                            tools.guests().buildOf(sandbox));
                }));
    }

    private BuildContext context() throws IOException {
        String artifactId = build.definition().contextArtifactId();
        if (context == null) {
            try {
                context = new BuildContext(
                        artifactId == null
                                ? InputStream::nullInputStream
                                : tools.artifact(build.tenantId(), artifactId));
            } catch (IOException e) {
                throw new IOException("cannot read the context: " + e.getMessage(), e);
            }
        }
        return context;
    }

    private FileTree treeOf(Sandbox sandbox) {
        return new GuestTree(tools.guests().foldersOf(sandbox), tools.guests().archivesOf(sandbox));
    }

    private String expand(String word, Map<String, String> variables) {
        return dockerfile.syntax().expand(word, variables::get);
    }

    private void announce(Instruction instruction) {
        transcript.say("[line %d] %s".formatted(instruction.line(), instruction));
    }
}
