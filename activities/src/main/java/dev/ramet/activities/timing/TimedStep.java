package dev.ramet.activities.timing;

import dev.ramet.activities.catalog.Operation.Kind;
import io.temporal.activity.ActivityExecutionContext;
import io.temporal.activity.ActivityInfo;
import io.temporal.common.interceptors.ActivityInboundCallsInterceptor;
import io.temporal.common.interceptors.ActivityInboundCallsInterceptorBase;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs one attempt of an activity as a phase, if its workflow is an operation's. */
final class TimedStep extends ActivityInboundCallsInterceptorBase {
    private static final Pattern BETWEEN_WORDS = Pattern.compile("(?<=[a-z])(?=[A-Z])");

    private final Timings timings;
    private final Map<String, Kind> operationsByWorkflowType;
    private @Nullable ActivityExecutionContext context;

    TimedStep(ActivityInboundCallsInterceptor next, Timings timings, Map<String, Kind> operationsByWorkflowType) {
        super(next);
        this.timings = timings;
        this.operationsByWorkflowType = operationsByWorkflowType;
    }

    @Override
    public void init(ActivityExecutionContext context) {
        this.context = context;
        super.init(context);
    }

    @Override
    public ActivityOutput execute(ActivityInput input) {
        ActivityInfo info = Objects.requireNonNull(context).getInfo();
        Kind operation = operationsByWorkflowType.get(Objects.requireNonNullElse(info.getWorkflowType(), ""));
        if (operation == null) {
            return super.execute(input);
        }
        return timings.begin(operation, phaseOf(info.getActivityType()), TraceHeader.read(input.getHeader()))
                .run(() -> super.execute(input));
    }

    /** "ramet.ReleaseCapture" is "release_capture". */
    private static String phaseOf(String activityType) {
        String step = activityType.substring(activityType.indexOf('.') + 1);
        if (step.startsWith("Admit")) {
            return "admit";
        }
        return step.equals("CaptureParent")
                ? "capture"
                : BETWEEN_WORDS.matcher(step).replaceAll("_").toLowerCase(Locale.ROOT);
    }
}
