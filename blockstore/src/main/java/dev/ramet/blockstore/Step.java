package dev.ramet.blockstore;

import java.io.IOException;

/** Work to do while something is held. */
interface Step<T> {
    T run() throws IOException;

    /** A step without a result. */
    interface Action {
        void run() throws IOException;

        default Step<Action> asStep() {
            return () -> {
                run();
                return this;
            };
        }
    }
}
