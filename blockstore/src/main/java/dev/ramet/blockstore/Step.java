package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Task;
import java.io.IOException;

/** Work to do while something is held. */
interface Step<T> {
    T run() throws IOException;

    static Step<Task> of(Task task) {
        return () -> {
            task.run();
            return task;
        };
    }
}
