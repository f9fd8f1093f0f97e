package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.io.InterruptedIOException;

/** Lets closing the store cut long calls short and wait for them, so that none touches the directory afterwards. */
final class Lifetime {
    static final String CLOSED = "the block store is closed";

    private int calls;
    private volatile boolean ended;

    /** If this returns true, {@link #leave} must follow. */
    synchronized boolean enter() {
        if (!ended) {
            calls++;
        }
        return !ended;
    }

    synchronized void leave() {
        calls--;
        notifyAll();
    }

    <T> T during(Step<T> step) throws IOException {
        if (!enter()) {
            throw new IOException(CLOSED);
        }
        try {
            return step.run();
        } finally {
            leave();
        }
    }

    /** A task for any thread, which fails once the store is closing or the present thread has been interrupted. */
    Task checkpoint() {
        Thread caller = Thread.currentThread();
        return () -> {
            if (ended) {
                throw new IOException(CLOSED);
            }
            if (caller.isInterrupted()) {
                throw new InterruptedIOException("the call was interrupted");
            }
        };
    }

    /** Returns once no call is in progress: true, unless it had ended before. */
    synchronized boolean end() {
        boolean first = !ended;
        ended = true;
        boolean interrupted = false;
        while (calls > 0) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return first;
    }
}
