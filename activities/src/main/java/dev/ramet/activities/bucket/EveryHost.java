package dev.ramet.activities.bucket;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Gatherers;

/** Puts one question to many hosts at once. */
public final class EveryHost {
    private static final int AT_ONCE = 32;

    private EveryHost() {}

    /** The answers by host id, in order. One failure fails it. */
    public static <T> Map<String, T> ask(List<String> hostIds, Function<String, T> question) {
        Map<String, T> answers = new TreeMap<>();
        hostIds.stream()
                .gather(Gatherers.mapConcurrent(AT_ONCE, id -> Map.entry(id, question.apply(id))))
                .forEachOrdered(answer -> answers.put(answer.getKey(), answer.getValue()));
        return answers;
    }
}
