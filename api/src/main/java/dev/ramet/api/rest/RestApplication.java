package dev.ramet.api.rest;

import dev.ramet.api.http.Authentication;
import dev.ramet.api.http.JsonBodies;
import dev.ramet.api.http.ProblemMapper;
import dev.ramet.api.http.QueryCheck;
import dev.ramet.api.http.RequestTimer;
import java.util.Set;
import org.glassfish.jersey.CommonProperties;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.ServerProperties;
import org.springframework.stereotype.Component;

/** The routes, and what stands before them. */
@Component
final class RestApplication extends ResourceConfig {
    static final Set<Class<?>> VERSION_1 = Set.of(
            SandboxesResource.class,
            OperationsResource.class,
            TemplatesResource.class,
            ProcessesResource.class,
            FilesResource.class);

    RestApplication() {
        registerClasses(VERSION_1);
        registerClasses(
                ServerResource.class,
                Authentication.class,
                QueryCheck.class,
                RequestTimer.class,
                JsonBodies.class,
                ProblemMapper.class);
        property(ServerProperties.WADL_FEATURE_DISABLE, true);
        property(CommonProperties.PROVIDER_DEFAULT_DISABLE, "ALL");
    }
}
