package dev.ramet.activities.template;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.network.Vault;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.template.image.RegistryHttp;
import java.io.InputStream;
import java.util.function.Supplier;

/** What every build works with. */
public record BuildTools(
        Catalog catalog,
        Hosts hosts,
        OwnedSandboxes owned,
        Guests guests,
        Artifacts artifacts,
        Vault vault,
        RegistryHttp registries) {
    Supplier<InputStream> artifact(String tenantId, String artifactId) {
        return () -> artifacts.open(tenantId, artifacts.describe(tenantId, artifactId));
    }
}
