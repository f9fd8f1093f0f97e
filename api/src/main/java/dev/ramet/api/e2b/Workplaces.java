package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.api.access.Access;
import org.springframework.stereotype.Component;

/** Opens the sandbox that a call under E2B_SANDBOX_URL names. */
@Component
final class Workplaces {
    private final Access access;
    private final Guests guests;
    private final TermsTable table;
    private final OutputBudget outputBudget;

    Workplaces(Access access, Guests guests, TermsTable table, OutputBudget outputBudget) {
        this.access = access;
        this.guests = guests;
        this.table = table;
        this.outputBudget = outputBudget;
    }

    Workplace of(Call call) {
        Sandbox sandbox = sandboxOf(call);
        String user = call.query("username");
        return new Workplace(
                sandbox,
                guests,
                outputBudget,
                table.of(sandbox).isAsUser(),
                user == null ? Doorkeeper.userOf(call) : user);
    }

    GuestProcesses processesOf(Call call) {
        return guests.processesOf(sandboxOf(call));
    }

    /** For a stream. If that woke its sandbox, no pause would last. */
    GuestProcesses processesWhileAwake(Call call) {
        return guests.processesWhileAwake(sandboxOf(call));
    }

    private Sandbox sandboxOf(Call call) {
        return access.resolve(call.caller(), requireNonNull(call.target));
    }
}
