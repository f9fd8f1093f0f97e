package dev.ramet.activities.admission;

import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Ticket;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * A well-formed request.
 *
 * @param planner checks the request against the catalog and the host as they are now, and changes nothing
 */
public record Proposal(Ticket ticket, Duration capacityTimeout, Supplier<Plan> planner) {}
