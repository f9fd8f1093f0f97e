package dev.ramet.hostd.vmm;

import dev.ramet.hostd.failure.IncompatibleException;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;
import java.util.List;

/**
 * Whether state that one VMM saved can be continued by another. Only what cannot work is refused. The rest is tried,
 * since a VMM checks the state that it loads.
 */
public record Compatibility(VmmIdentity savedBy, VmmIdentity runner) {
    public void requireSameMachine() throws IncompatibleException {
        if (!savedBy.name().equals(runner.name()) || !savedBy.hardware().equals(runner.hardware())) {
            throw refusal("the virtual hardware differs");
        }
        if (Version.parse(runner.version()).compareTo(Version.parse(savedBy.version())) < 0) {
            throw refusal("a VMM cannot read the state of a later release");
        }
    }

    /** A guest on KVM has seen the host's processor, and goes on using what it found there. */
    public void requireProcessor(HostCpu savedOn, HostCpu host) throws IncompatibleException {
        if (savedBy.emulated()) {
            return;
        }
        if (!savedOn.generation().equals(host.generation())) {
            throw refusal("the processor model differs");
        }
        List<String> lost = savedOn.guestFeatures().stream()
                .filter(feature -> !host.flags().contains(feature))
                .toList();
        if (!lost.isEmpty()) {
            throw refusal("the processor no longer offers " + String.join(", ", lost));
        }
    }

    /** Whether nothing has changed that a failure to load could be due to. */
    public boolean isCertain() {
        return savedBy.emulated() ? savedBy.version().equals(runner.version()) : savedBy.equals(runner);
    }

    public IncompatibleException blame(IOException failure) {
        return new IncompatibleException(explain(String.valueOf(failure.getMessage())), failure);
    }

    public IncompatibleException refusal(String why) {
        return new IncompatibleException(explain(why));
    }

    private String explain(String why) {
        return "its memory is that of %s, and this host starts %s: %s".formatted(savedBy, runner, why);
    }
}
