package dev.ramet.activities.worker;

import io.temporal.worker.Worker;

/** One capability's workflows and activities. */
public interface WorkerPart {
    void register(Worker worker);
}
