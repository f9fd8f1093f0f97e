package dev.ramet.hostd.pool;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/** Things that are made ahead, for the few kinds that were asked for last. One thread fills it, and any may take. */
final class Pool<K, V> {
    private static final int MOST_KINDS = 4;

    interface Source<K, V> {
        /** Leaves nothing behind if it fails. */
        V make(K kind) throws IOException;

        void discard(V made);
    }

    private final Source<K, V> source;
    private final int sizePerKind;

    /** The kind that was asked for last comes last. */
    private final SequencedMap<K, Deque<V>> ready = new LinkedHashMap<>();

    Pool(Source<K, V> source, int sizePerKind) {
        this.source = source;
        this.sizePerKind = sizePerKind;
    }

    /** Whether or not it has one, it keeps that kind from now on. */
    synchronized Optional<V> take(K kind) {
        if (sizePerKind == 0) {
            return Optional.empty();
        }
        Deque<V> made = ready.getOrDefault(kind, new ArrayDeque<>());
        ready.putLast(kind, made);
        return Optional.ofNullable(made.poll());
    }

    /** Discards the kinds that later ones have pushed out. */
    void trim() {
        forgetAllBut(MOST_KINDS);
    }

    /** Discards everything, and makes nothing until it is asked for again. */
    void drain() {
        forgetAllBut(0);
    }

    /** Makes one that is lacking, and says whether any was. After a failure its kind waits to be asked for again. */
    boolean fillOne() throws IOException {
        Optional<K> lacking = lackingKind();
        if (lacking.isEmpty()) {
            return false;
        }
        try {
            V made = source.make(lacking.get());
            if (!add(lacking.get(), made)) {
                source.discard(made);
            }
            return true;
        } catch (IOException | RuntimeException e) {
            forget(List.of(lacking.get())).forEach(source::discard);
            throw e;
        }
    }

    private synchronized Optional<K> lackingKind() {
        return ready.reversed().entrySet().stream()
                .limit(MOST_KINDS)
                .filter(kind -> kind.getValue().size() < sizePerKind)
                .map(Map.Entry::getKey)
                .findFirst();
    }

    private synchronized boolean add(K kind, V made) {
        Deque<V> others = ready.get(kind);
        return others != null && others.add(made);
    }

    private void forgetAllBut(int kinds) {
        List<V> unwanted;
        synchronized (this) {
            unwanted = forget(ready.reversed().keySet().stream().skip(kinds).toList());
        }
        unwanted.forEach(source::discard);
    }

    private synchronized List<V> forget(List<K> kinds) {
        List<V> unwanted = new ArrayList<>();
        kinds.forEach(kind -> unwanted.addAll(requireNonNullElse(ready.remove(kind), List.of())));
        return unwanted;
    }
}
