package dev.ramet.api.preview;

import java.util.Optional;

/** Knows the sandboxes that have a host for every port, whatever their owners have exposed. */
public interface EveryPort {
    /** Empty if the sandbox has no such hosts. */
    Optional<Boolean> isPublicIn(String sandboxId);
}
