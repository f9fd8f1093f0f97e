package dev.ramet.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.Writer;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ErrorReportValve;
import org.apache.coyote.ActionCode;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives every response its request id, and answers what Tomcat itself refuses with a problem document. */
public final class ProblemValve extends ErrorReportValve {
    static final String CLIENT_ADDRESS = ProblemValve.class.getName() + ".address";

    private static final Logger LOG = LoggerFactory.getLogger(ProblemValve.class);
    private static final int MAX_CAUSE_CHARS = 200;
    private static final String ABORT = ProblemValve.class.getName();

    /** Drops the connection. After an exception Jersey ends a streamed response cleanly, and half would pass for whole. */
    public static void abortConnection(HttpServletRequest request) {
        ((Runnable) request.getAttribute(ABORT)).run();
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        response.setHeader(RequestIds.HEADER, RequestIds.of(request));
        Runnable abort = () -> response.getCoyoteResponse().action(ActionCode.CLOSE_NOW, null);
        request.setAttribute(ABORT, abort);
        request.setAttribute(CLIENT_ADDRESS, request.getRemoteAddr());
        super.invoke(request, response);
    }

    @Override
    protected void report(Request request, Response response, @Nullable Throwable failure) {
        if (response.getStatus() < 400 || response.getContentWritten() > 0 || !response.setErrorReported()) {
            return;
        }
        ProblemDocument problem = describe(request, response, failure);
        response.setStatus(problem.status());
        response.setHeader(RequestIds.HEADER, problem.requestId());
        response.setContentType(ProblemDocument.MEDIA_TYPE);
        response.setCharacterEncoding(UTF_8);
        try {
            Writer writer = response.getReporter();
            if (writer != null) {
                writer.write(StrictJson.write(problem));
                response.finishResponse();
            }
        } catch (IOException e) {
            LOG.debug("The sender of request {} has left", problem.requestId(), e);
        }
    }

    private static ProblemDocument describe(Request request, Response response, @Nullable Throwable failure) {
        int status = response.getStatus();
        if (status == 500) {
            ProblemDocument problem = ProblemDocument.internal(request);
            LOG.error("Request {} failed", problem.requestId(), failure);
            return problem;
        }
        if (status == 503) {
            return ProblemDocument.of(
                    new Problem(ProblemCode.UNAVAILABLE, "The server is starting or stopping. Try again."), request);
        }
        String cause = failure == null ? response.getMessage() : failure.getMessage();
        if (cause == null || cause.equals("Bad Request")) {
            cause = "its path, Content-Type, Accept or framing is malformed, or its body was cut short or too slow";
        }
        String detail = "request: " + ProblemException.abridge(cause, MAX_CAUSE_CHARS);
        // Tomcat answers an unknown transfer coding or HTTP version with a 5xx, but the fault is the sender's.
        return ProblemDocument.of(
                new Problem(status == 404 ? ProblemCode.NOT_FOUND : ProblemCode.INVALID_REQUEST, detail),
                status > 500 ? 400 : status,
                request);
    }
}
