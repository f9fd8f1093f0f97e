package dev.ramet.hostd.machine;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/** What hostd holds for one VM, given back once, in reverse order, and all of it even if a step fails. */
final class Undo implements Closeable {
    private final Deque<Closeable> steps = new ArrayDeque<>();

    synchronized void add(Closeable step) {
        steps.push(step);
    }

    @Override
    public synchronized void close() throws IOException {
        IOException first = null;
        while (!steps.isEmpty()) {
            try {
                steps.pop().close();
            } catch (IOException e) {
                if (first == null) {
                    first = e;
                } else {
                    first.addSuppressed(e);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
