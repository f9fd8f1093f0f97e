package dev.ramet.api.edge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.access.EdgeAssertions;
import dev.ramet.api.http.ProblemDocument;
import dev.ramet.workflows.ProblemCode;
import jakarta.servlet.ServletException;
import java.io.IOException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;

/** Stands before every servlet and filter, for the requests that arrive on the edge's port. */
final class EdgeGate extends ValveBase {
    private final Connector edge;
    private final EdgeAssertions assertions;

    EdgeGate(Connector edge, EdgeAssertions assertions) {
        super(true);
        this.edge = edge;
        this.assertions = assertions;
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        // A request that is dispatched again was judged as it began.
        if (edge.equals(request.getConnector()) && !request.isAsync()) {
            try {
                admit(request);
            } catch (ProblemException refusal) {
                ProblemDocument problem = ProblemDocument.of(refusal.problem(), request);
                response.setStatus(problem.status());
                response.setContentType(ProblemDocument.MEDIA_TYPE);
                response.getOutputStream().write(StrictJson.write(problem).getBytes(UTF_8));
                return;
            }
        }
        getNext().invoke(request, response);
    }

    private void admit(Request request) {
        assertions.require(request.getHeader(EdgeAssertions.HEADER));
        // It needs no credential, and counts every tenant's sandboxes. Tomcat has decoded and normalized this path.
        if (request.getDecodedRequestURI().matches("/metrics/*")) {
            throw new ProblemException(ProblemCode.NOT_FOUND, "Metrics are not served through the edge.");
        }
    }
}
