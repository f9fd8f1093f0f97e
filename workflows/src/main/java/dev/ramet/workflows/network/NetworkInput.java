package dev.ramet.workflows.network;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of every input that makes sandboxes. One that is given replaces what would be inherited. */
public interface NetworkInput {
    @Nullable
    EgressInput egress();

    /** By the guest's variable. */
    @Nullable
    Map<String, SecretInput> secrets();

    @Nullable
    Boolean apiAccess();
}
