package dev.ramet.workflows.evaluation;

import dev.ramet.workflows.Problem;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Steps that note their calls. A candidate finishes at once, unless it is held. */
final class FakeActivities implements EvaluationActivities {
    static final EvaluationRef EVALUATION = new EvaluationRef("default", "ev1");

    final List<String> calls = new CopyOnWriteArrayList<>();
    final Map<Integer, Integer> tries = new ConcurrentHashMap<>();
    final Set<Integer> finished = ConcurrentHashMap.newKeySet();
    final AtomicInteger mostUnderway = new AtomicInteger();
    final CompletableFuture<Void> release = new CompletableFuture<>();

    volatile int candidateCount = 3;
    volatile int concurrency = 2;
    volatile boolean joined;
    volatile Long millisLeft;
    volatile int deciding = -1;
    volatile Predicate<Integer> held = _ -> false;
    volatile Consumer<String> before = _ -> {};

    @Override
    public Admitted admitEvaluation(BestOfN.Request request, String firstExecutionId) {
        note("admit");
        return new Admitted(EVALUATION, candidateCount, concurrency, joined);
    }

    @Override
    public Captured captureSource(EvaluationRef evaluation) {
        note("capture");
        return new Captured(millisLeft);
    }

    @Override
    public Tried tryCandidate(EvaluationRef evaluation, int index) {
        synchronized (this) {
            tries.merge(index, 1, Integer::sum);
            mostUnderway.accumulateAndGet(tries.size() - finished.size(), Math::max);
        }
        before.accept("try");
        if (held.test(index)) {
            release.join();
        }
        finished.add(index);
        return new Tried(index == deciding);
    }

    @Override
    public void keepBest(EvaluationRef evaluation, boolean timedOut) {
        note(timedOut ? "keep best, timed out" : "keep best");
    }

    @Override
    public void awaitEvaluation(EvaluationRef evaluation) {
        note("await");
    }

    @Override
    public Ended endEvaluation(EvaluationRef evaluation, Ending ending, Problem problem) {
        note("end " + ending);
        return new Ended(new BestOfN.Result("ev1", ending.name(), false, null, Map.of(), List.of()), problem);
    }

    private void note(String call) {
        calls.add(call);
        before.accept(call);
    }
}
