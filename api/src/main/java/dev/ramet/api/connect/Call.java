package dev.ramet.api.connect;

import dev.ramet.activities.ProblemException;
import dev.ramet.api.access.Caller;
import dev.ramet.api.http.Authentication;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Context;
import io.grpc.Deadline;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.io.Closeable;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.glassfish.jersey.server.CloseableService;
import org.jspecify.annotations.Nullable;

/** One call: who makes it, under which key and until when, and what the audit log is to say of it. */
final class Call {
    private static final String VERSION = "Connect-Protocol-Version";
    private static final String TIMEOUT = "Connect-Timeout-Ms";
    private static final Pattern MILLIS = Pattern.compile("[0-9]{1,10}");

    final HttpServletRequest servlet;

    @Nullable
    String target;

    List<String> createdIds = List.of();

    private final ContainerRequestContext request;
    private final CloseableService afterResponse;
    private Context context = Context.ROOT;

    /** The caller's time has run out. */
    static final class LateException extends RuntimeException {
        LateException() {
            super(
                    "The call outlasted its %s. What it began goes on: repeat it under the same idempotency key."
                            .formatted(TIMEOUT),
                    null,
                    false,
                    false);
        }
    }

    Call(ContainerRequestContext request, HttpServletRequest servlet, CloseableService afterResponse) {
        this.request = request;
        this.servlet = servlet;
        this.afterResponse = afterResponse;
    }

    /** Checks the protocol's headers, and starts the clock. */
    void begin() {
        String version = request.getHeaderString(VERSION);
        if (version != null && !version.equals("1")) {
            throw ProblemException.invalid(VERSION, "must be 1, not " + ProblemException.quote(version));
        }
        String millis = request.getHeaderString(TIMEOUT);
        if (millis == null) {
            return;
        }
        if (!MILLIS.matcher(millis).matches()) {
            throw ProblemException.invalid(TIMEOUT, "must be 1 to 10 digits, not " + ProblemException.quote(millis));
        }
        Context.CancellableContext limited =
                context.withDeadlineAfter(Long.parseLong(millis), TimeUnit.MILLISECONDS, ForkJoinPool.commonPool());
        afterResponse.add(limited);
        context = limited;
    }

    Caller caller() {
        return Authentication.callerOf(request);
    }

    String idempotencyKey() {
        return IdempotencyKeys.orNew(request.getHeaderString(IdempotencyKeys.HEADER));
    }

    /** For a stream, which can outlast its credential. */
    void recheckCredential() {
        Authentication.recheckOf(request).run();
    }

    void closeAfterResponse(Closeable resource) {
        afterResponse.add(resource);
    }

    /** At the deadline gRPC cancels the work's calls to hostd, which then fail as if that were unavailable. */
    <T> T withinDeadline(Supplier<T> work) {
        requireTime();
        try {
            return in(context, work);
        } catch (ProblemException failure) {
            if (failure.code() == ProblemCode.UNAVAILABLE) {
                requireTime();
            }
            throw failure;
        }
    }

    /** For work that must not be cut off halfway. */
    static <T> T despiteDeadline(Supplier<T> work) {
        return in(Context.ROOT, work);
    }

    void requireTime() {
        if (secondsLeft(1) == 0) {
            throw new LateException();
        }
    }

    double secondsLeft(double most) {
        Deadline deadline = context.getDeadline();
        return deadline == null
                ? most
                : Math.clamp((double) deadline.timeRemaining(TimeUnit.NANOSECONDS) / 1e9, 0, most);
    }

    private static <T> T in(Context context, Supplier<T> work) {
        Context outer = context.attach();
        try {
            return work.get();
        } finally {
            context.detach(outer);
        }
    }
}
