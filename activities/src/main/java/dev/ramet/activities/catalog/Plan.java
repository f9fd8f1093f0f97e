package dev.ramet.activities.catalog;

import java.util.Map;

/** What an admitted request will do. */
public sealed interface Plan {
    record Make(int count, Sandbox.Spec spec, Map<String, String> env) implements Plan {}

    record Destroy(Sandbox sandbox) implements Plan {}
}
