package dev.ramet.activities.worker;

import io.temporal.common.interceptors.WorkerInterceptor;
import io.temporal.common.interceptors.WorkflowClientInterceptor;
import io.temporal.worker.Worker;
import java.util.List;

/** One capability's workflows and activities. */
public interface WorkerPart {
    void register(Worker worker);

    default List<WorkerInterceptor> interceptors() {
        return List.of();
    }

    default List<WorkflowClientInterceptor> clientInterceptors() {
        return List.of();
    }
}
