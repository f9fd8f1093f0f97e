package dev.ramet.api.console;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.proto.host.InsightGrpc;
import dev.ramet.proto.host.MeasureSavingsRequest;
import dev.ramet.proto.host.MeasureSavingsResponse;
import dev.ramet.workflows.ProblemCode;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.time.Duration;
import org.springframework.stereotype.Component;

/** The figures span tenants, so they are the operator's. */
@Component
@Path("/v1/admin/hosts/{host_id}/savings")
@Produces(MediaType.APPLICATION_JSON)
public final class SavingsResource {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final Hosts hosts;

    record Saving(
            @Schema(description = "What it would take if nothing were shared")
            long unsharedBytes,

            long actualBytes,
            long savedBytes) {
        static Saving of(long unsharedBytes, long actualBytes) {
            return new Saving(unsharedBytes, actualBytes, Math.max(0, unsharedBytes - actualBytes));
        }
    }

    record HostSavings(Saving memory, Saving storage) {}

    SavingsResource(Hosts hosts) {
        this.hosts = hosts;
    }

    @GET
    @Operation(summary = "Measure what shared pages and deduplicated snapshots save on a host")
    @ApiResponse(responseCode = "200", description = "The savings", useReturnTypeSchema = true)
    public HostSavings readHostSavings(@PathParam("host_id") String hostId) {
        if (!hosts.liveIds().contains(hostId)) {
            throw new ProblemException(
                    ProblemCode.NOT_FOUND,
                    "There is no host %s, or it is lost.".formatted(ProblemException.quote(hostId)));
        }
        MeasureSavingsResponse measured;
        try {
            measured = hosts.byId(hostId)
                    .ask(
                            InsightGrpc::newBlockingStub,
                            TIMEOUT,
                            host -> host.measureSavings(MeasureSavingsRequest.getDefaultInstance()));
        } catch (ProblemException refusal) {
            throw Insights.unlessTooOld(refusal);
        }
        return new HostSavings(
                Saving.of(measured.getMemoryUnsharedBytes(), measured.getMemoryActualBytes()),
                Saving.of(measured.getStorageUnsharedBytes(), measured.getStorageActualBytes()));
    }
}
