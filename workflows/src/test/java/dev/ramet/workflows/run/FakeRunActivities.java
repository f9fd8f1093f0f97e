package dev.ramet.workflows.run;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.run.CheckpointedRun.StepOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** One run's catalog in memory. Every step exits with its index. */
final class FakeRunActivities implements RunActivities {
    final List<String> calls = new CopyOnWriteArrayList<>();

    /** Sees the name of each call first, and may throw or block. */
    volatile Consumer<String> before = _ -> {};

    volatile boolean stepsAreLong;

    private final List<String> keys = new ArrayList<>();
    private int doneCount;
    private boolean started;
    private boolean recovering;
    private boolean finishing;
    private boolean sealed;
    private Problem problem;

    synchronized void queue(String key) {
        keys.add(key);
    }

    synchronized void loseVm() {
        recovering = true;
    }

    synchronized List<String> doneKeys() {
        return List.copyOf(keys.subList(0, doneCount));
    }

    @Override
    public RunRef admitRun(CheckpointedRun.Request request, String firstExecutionId) {
        perform("admit", () -> {
            if (request.steps() != null) {
                request.steps().forEach(step -> queue(step.key()));
            }
            finishing = Boolean.TRUE.equals(request.finish());
        });
        return new RunRef("default", "owner");
    }

    @Override
    public StepOutcome submitRunStep(RunRef run, CheckpointedRun.StepInput input) {
        perform("submit", () -> {
            if (!keys.contains(input.key())) {
                queue(input.key());
            }
        });
        synchronized (this) {
            return readRunStep(run, keys.indexOf(input.key()));
        }
    }

    @Override
    public synchronized StepOutcome readRunStep(RunRef run, int index) {
        boolean done = index < doneCount;
        String state = done ? "done" : problem == null ? "queued" : "cancelled";
        return new StepOutcome(
                "run", keys.get(index), index, state, done ? index : null, null, null, null, null, 1, null);
    }

    @Override
    public void requestRunFinish(RunRef run) {
        perform("finish", () -> finishing = true);
    }

    @Override
    public void requestRunCancel(RunRef run) {
        perform("cancel", () -> problem = new Problem(ProblemCode.CONFLICT, "cancelled"));
    }

    @Override
    public void requestRunFailure(RunRef run, Problem failure) {
        perform("fail", () -> problem = failure);
    }

    @Override
    public Progress startRun(RunRef run) {
        return perform("start", () -> started = true);
    }

    @Override
    public Progress tryRunStep(RunRef run) {
        Progress progress = perform("try", () -> doneCount += next() == Next.STEP && !stepsAreLong ? 1 : 0);
        return stepsAreLong && progress.next() == Next.STEP
                ? new Progress(Next.LONG_STEP, progress.doneCount())
                : progress;
    }

    @Override
    public Progress awaitRunStep(RunRef run) {
        return perform("await", () -> doneCount += next() == Next.STEP ? 1 : 0);
    }

    @Override
    public Progress recoverRun(RunRef run) {
        return perform("recover", () -> recovering = false);
    }

    @Override
    public Progress sealRun(RunRef run) {
        return perform("seal", () -> sealed = true);
    }

    @Override
    public Outcome closeRun(RunRef run) {
        Progress progress = perform("close", () -> {});
        synchronized (this) {
            return new Outcome(new CheckpointedRun.Result("run", "last", progress.doneCount(), 0), problem);
        }
    }

    private Progress perform(String call, Runnable change) {
        calls.add(call);
        before.accept(call);
        synchronized (this) {
            change.run();
            return new Progress(next(), doneCount);
        }
    }

    private Next next() {
        if (sealed || problem != null) {
            return Next.CLOSE;
        }
        if (!started || recovering) {
            return started ? Next.RECOVER : Next.START;
        }
        if (doneCount < keys.size()) {
            return Next.STEP;
        }
        return finishing ? Next.SEAL : Next.WAIT;
    }
}
