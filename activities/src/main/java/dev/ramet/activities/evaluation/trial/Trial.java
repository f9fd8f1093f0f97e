package dev.ramet.activities.evaluation.trial;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.activities.evaluation.records.Baseline;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.Definition;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Verdict;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.proto.guest.Exit;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One candidate in one sandbox: files, command, diff, judge, score, collect. The guest remembers every upload and
 * process by its key, so a trial that an outage broke off is simply run again, and attaches to what it had started.
 */
public final class Trial {
    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?");
    private static final int MAX_NOTE_CHARS = 400;

    private final Workspace workspace;
    private final Artifacts artifacts;
    private final Evaluation evaluation;
    private final Definition definition;
    private final List<String> omitted = new ArrayList<>();
    private @Nullable CommandResult command;
    private @Nullable CommandResult judge;
    private @Nullable Blob diff;
    private Map<String, Blob> files = Map.of();
    private Duration used = Duration.ZERO;

    public Trial(Workspace workspace, Artifacts artifacts, Evaluation evaluation) {
        this.workspace = workspace;
        this.artifacts = artifacts;
        this.evaluation = evaluation;
        this.definition = evaluation.definition();
    }

    /** Throws for an outage or a lost VM, which say nothing about the candidate. */
    public Verdict run(Candidate.Inputs inputs, Consumer<Baseline> onFirstBaseline) {
        GitDiff git = new GitDiff(workspace, "/var/tmp/ramet-" + evaluation.evaluationId(), this::omit);
        Baseline baseline = git.baseline(evaluation.baseline());
        if (baseline != null && evaluation.baseline() == null) {
            onFirstBaseline.accept(baseline);
        }
        Verdict acted = attempt(() -> act(inputs));
        ByteString patch = baseline == null ? null : git.since(baseline);
        diff = patch == null ? null : store(patch.newInput());
        Verdict judged = ifPassed(acted, this::judge);
        Verdict scored = ifPassed(judged, this::score);
        files = new Collector(workspace, this::store, this::omit).collect(definition.collect());
        return scored;
    }

    public Candidate.Outputs outputs() {
        return new Candidate.Outputs(command, judge, diff, files, omitted, (double) used.toMillis() / 1000);
    }

    private Verdict act(Candidate.Inputs inputs) {
        workspace.write(inputs.files());
        return stage("command", inputs.command(), finished -> {
            command = store(finished);
            return byExit("command", finished.exit());
        });
    }

    private Verdict judge() {
        return stage("judge", definition.judge(), finished -> {
            judge = store(finished);
            return byExit("judge", finished.exit());
        });
    }

    private Verdict score() {
        return stage("score", definition.score(), finished -> {
            if (finished.exit().getTimedOut()) {
                return timedOut("score");
            }
            return finished.exit().getExitCode() == 0
                    ? byNumber(Scripts.lastLine(finished.stdout()))
                    : Verdict.error("score " + Scripts.complaint(finished));
        });
    }

    /** The time left follows from the guest's own durations, so an outage uses none, and a repeat asks for the same. */
    private Verdict stage(String name, @Nullable List<String> argv, Function<GuestProcesses.Finished, Verdict> read) {
        if (argv == null) {
            return Verdict.passed(null);
        }
        Long limitMillis = definition.candidateTimeoutMillis();
        Duration left = limitMillis == null ? null : Duration.ofMillis(limitMillis - used.toMillis());
        if (left != null && !left.isPositive()) {
            return timedOut(name);
        }
        GuestProcesses.Finished finished = workspace.run(name, argv, left);
        used = used.plusMillis(finished.exit().getDurationMicros() / 1000);
        return read.apply(finished);
    }

    private static Verdict ifPassed(Verdict soFar, Supplier<Verdict> next) {
        return soFar.status() == Candidate.Status.PASSED ? attempt(next) : soFar;
    }

    private static Verdict attempt(Supplier<Verdict> stage) {
        try {
            return stage.get();
        } catch (ProblemException failure) {
            if (!Workspace.refused(failure)) {
                throw failure;
            }
            return Verdict.error(failure.problem().detail());
        }
    }

    private static Verdict byExit(String stage, Exit exit) {
        if (exit.getTimedOut()) {
            return timedOut(stage);
        }
        if (exit.getExitCode() == 0) {
            return Verdict.passed(null);
        }
        String reason = stage + (exit.getOutOfMemory() ? " ran out of memory" : " exited with " + exit.getExitCode());
        return new Verdict(Candidate.Status.FAILED, reason, null);
    }

    private static Verdict byNumber(String line) {
        double score = NUMBER.matcher(line).matches() ? Double.parseDouble(line) : Double.NaN;
        return Double.isFinite(score)
                ? Verdict.passed(score)
                : Verdict.error("score must print a finite number last, not " + ProblemException.quote(line));
    }

    private static Verdict timedOut(String stage) {
        return new Verdict(Candidate.Status.TIMED_OUT, "candidate_timeout ran out at " + stage, null);
    }

    private CommandResult store(GuestProcesses.Finished finished) {
        return CommandResult.store(artifacts, evaluation.tenantId(), finished);
    }

    private Blob store(InputStream content) {
        return artifacts.store(evaluation.tenantId(), content);
    }

    private void omit(String note) {
        omitted.add(ProblemException.abridge(note, MAX_NOTE_CHARS));
    }
}
