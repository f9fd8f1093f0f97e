package dev.ramet.api.rest;

import dev.ramet.api.http.Auditing;
import dev.ramet.api.http.Authentication;
import dev.ramet.api.http.JsonBodies;
import dev.ramet.api.http.ProblemMapper;
import dev.ramet.api.http.QueryCheck;
import dev.ramet.api.http.RequestTimer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.glassfish.jersey.CommonProperties;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.ServerProperties;
import org.springframework.stereotype.Component;

/** The routes, and what stands before them. */
@Component
final class RestApplication extends ResourceConfig {
    private static final Set<Class<?>> SANDBOX_RESOURCES = Set.of(
            SandboxesResource.class,
            SandboxStateResource.class,
            SnapshotsResource.class,
            OperationsResource.class,
            ProcessesResource.class,
            ProcessControlResource.class,
            TerminalResource.class,
            FilesResource.class,
            FoldersResource.class,
            WatchesResource.class);

    static Set<Class<?>> version1(List<RestResources> capabilities) {
        Set<Class<?>> resources = new HashSet<>(SANDBOX_RESOURCES);
        capabilities.forEach(capability -> resources.addAll(capability.classes()));
        return resources;
    }

    RestApplication(List<RestResources> capabilities) {
        registerClasses(version1(capabilities));
        registerClasses(
                ServerResource.class,
                Authentication.class,
                Auditing.class,
                QueryCheck.class,
                RequestTimer.class,
                JsonBodies.class,
                ProblemMapper.class);
        property(ServerProperties.WADL_FEATURE_DISABLE, true);
        property(CommonProperties.PROVIDER_DEFAULT_DISABLE, "ALL");
    }
}
