package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Problem;
import io.temporal.activity.Activity;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One operation's catalog row and host, in memory. */
final class FakeActivities implements SandboxActivities {
    private static final OperationRef OPERATION = new OperationRef("default", "op1");

    final List<String> calls = new CopyOnWriteArrayList<>();
    final Set<Integer> onHost = ConcurrentHashMap.newKeySet();
    final AtomicInteger shortages = new AtomicInteger();
    volatile boolean captureHeld;
    volatile boolean templateBuilt = true;
    volatile Outcome recorded;

    /** Runs after each step has had its effect, so that a failure here is a lost answer. */
    volatile Consumer<String> afterStep = _ -> {};

    private volatile int count = 1;

    @Override
    public Admitted admitCreate(CreateSandbox.Request request) {
        return done("admit", new Admitted(OPERATION, 1, 60_000, recorded));
    }

    @Override
    public Admitted admitFork(ForkSandbox.Request request) {
        count = request.count();
        return done("admit", new Admitted(OPERATION, count, (long) (request.capacityTimeout() * 1000), recorded));
    }

    @Override
    public Admitted admitDestroy(DestroySandbox.Request request) {
        return done("admit", new Admitted(OPERATION, 1, 0, recorded));
    }

    @Override
    public String findTemplate(OperationRef operation) {
        return done("findTemplate", templateBuilt ? "template" : null);
    }

    @Override
    public String buildTemplate(OperationRef operation) {
        return done(
                Activity.getExecutionContext().getInfo().isLocal() ? "buildTemplateLocally" : "buildTemplate",
                "template");
    }

    @Override
    public Room reserve(OperationRef operation) {
        if (shortages.getAndDecrement() > 0) {
            return done("reserve", new Room("1 MiB short"));
        }
        IntStream.range(0, count).forEach(onHost::add);
        return done("reserve", new Room(null));
    }

    @Override
    public String captureParent(OperationRef operation) {
        captureHeld = true;
        return done("capture", "capture");
    }

    @Override
    public void restore(OperationRef operation, String captureId, Batch batch) {
        done("restore", batch);
    }

    @Override
    public void releaseCapture(OperationRef operation) {
        captureHeld = false;
        done("release", operation);
    }

    @Override
    public void removeFromHost(OperationRef operation, Batch batch) {
        IntStream.range(batch.first(), batch.first() + batch.count()).forEach(onHost::remove);
        done("remove", batch);
    }

    @Override
    public Outcome commit(OperationRef operation) {
        return finish(
                "commit",
                new Outcome(
                        IntStream.range(0, count).mapToObj("sb%020d"::formatted).toList(), null));
    }

    @Override
    public Outcome abort(OperationRef operation, Problem problem) {
        return finish("abort", new Outcome(List.of(), problem));
    }

    private synchronized Outcome finish(String step, Outcome outcome) {
        recorded = Objects.requireNonNullElse(recorded, outcome);
        return done(step, recorded);
    }

    private <T> T done(String step, T result) {
        calls.add(step);
        afterStep.accept(step);
        return result;
    }
}
