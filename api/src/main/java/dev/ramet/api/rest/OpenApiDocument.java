package dev.ramet.api.rest;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.ramet.api.http.Authentication;
import dev.ramet.api.http.ProblemDocument;
import io.swagger.v3.core.converter.AnnotatedType;
import io.swagger.v3.core.converter.ModelConverter;
import io.swagger.v3.core.converter.ModelConverterContext;
import io.swagger.v3.core.converter.ModelConverters;
import io.swagger.v3.core.jackson.ModelResolver;
import io.swagger.v3.core.util.Json;
import io.swagger.v3.jaxrs2.Reader;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.info.Info;
import io.swagger.v3.oas.models.media.ArraySchema;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.security.SecurityRequirement;
import io.swagger.v3.oas.models.security.SecurityScheme;
import java.lang.reflect.RecordComponent;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Generates the OpenAPI document from the resources, and adds what holds for all of them. */
@Component
final class OpenApiDocument {
    /** Made when it is first asked for, which keeps it out of the start-up time. */
    private final Supplier<String> json;

    OpenApiDocument(List<RestResources> capabilities) {
        json = SingletonSupplier.of(() -> generate(RestApplication.version1(capabilities)));
    }

    String json() {
        return json.get();
    }

    private static String generate(Set<Class<?>> resources) {
        ModelConverters.getInstance().addConverter(new RecordResolver());
        SecurityScheme bearer = new SecurityScheme()
                .type(SecurityScheme.Type.HTTP)
                .scheme("bearer")
                .description("An API key, an OIDC token or a sandbox token");
        SecurityScheme operator = new SecurityScheme()
                .type(SecurityScheme.Type.HTTP)
                .scheme("bearer")
                .description("The operator's key");
        OpenAPI base = new OpenAPI()
                .info(new Info().title("Ramet").version("1").description("MicroVM sandboxes that fork"))
                .components(
                        new Components().addSecuritySchemes("bearer", bearer).addSecuritySchemes("operator", operator))
                .addSecurityItem(new SecurityRequirement().addList("bearer"));
        OpenAPI document = new Reader(base).read(resources);
        document.getPaths().values().forEach(path -> path.readOperations().forEach(OpenApiDocument::addConventions));
        document.getPaths().entrySet().stream()
                .filter(path -> path.getKey().startsWith(Authentication.OPERATOR_ROUTES))
                .flatMap(path -> path.getValue().readOperations().stream())
                .forEach(operation -> operation.addSecurityItem(new SecurityRequirement().addList("operator")));
        Objects.requireNonNull(document.getPaths().get("/v1/sign-in")).getGet().setSecurity(List.of());
        for (Class<?> body : List.of(CommandRequest.class, ProcessRequest.class)) {
            Schema<?> command = document.getComponents().getSchemas().get(body.getSimpleName());
            Objects.requireNonNull(command)
                    .addProperty(
                            "command",
                            new Schema<>()
                                    .description("A string for sh -c, or a list of arguments")
                                    .addOneOfItem(new StringSchema())
                                    .addOneOfItem(new ArraySchema().items(new StringSchema())));
        }
        return Json.pretty(document);
    }

    private static void addConventions(Operation operation) {
        Content problem = new Content()
                .addMediaType(ProblemDocument.MEDIA_TYPE, new MediaType().schema(new Schema<>().$ref("Problem")));
        operation
                .getResponses()
                .addApiResponse(
                        "4XX",
                        new ApiResponse().description("The request was refused").content(problem))
                .addApiResponse(
                        "5XX",
                        new ApiResponse()
                                .description("The request could not be served")
                                .content(problem));
        // The resources declare no @Consumes, because an empty body may come with any content type.
        Content body = operation.getRequestBody() == null
                ? null
                : operation.getRequestBody().getContent();
        if (body != null && body.containsKey("*/*")) {
            body.addMediaType("application/json", body.remove("*/*"));
        }
    }

    /** Names fields as the server does, and takes which of them may be null from the records' own annotations. */
    private static final class RecordResolver extends ModelResolver {
        private static final PropertyNamingStrategies.SnakeCaseStrategy SNAKE_CASE =
                new PropertyNamingStrategies.SnakeCaseStrategy();

        RecordResolver() {
            super(Json.mapper().copy().setPropertyNamingStrategy(SNAKE_CASE));
        }

        @Override
        public @Nullable Schema<?> resolve(
                AnnotatedType type, ModelConverterContext context, Iterator<ModelConverter> next) {
            Schema<?> resolved = super.resolve(type, context, next);
            Class<?> source = objectMapper().constructType(type.getType()).getRawClass();
            if (resolved != null && source.isRecord()) {
                String name = resolved.get$ref() == null
                        ? resolved.getName()
                        : resolved.get$ref().substring(Components.COMPONENTS_SCHEMAS_REF.length());
                markNullability(source, context.getDefinedModels().getOrDefault(name, resolved));
            }
            return resolved;
        }

        private static void markNullability(Class<?> source, Schema<?> model) {
            for (RecordComponent component : source.getRecordComponents()) {
                JsonProperty renamed = component.getAccessor().getAnnotation(JsonProperty.class);
                String field = renamed == null || renamed.value().isEmpty()
                        ? SNAKE_CASE.translate(component.getName())
                        : renamed.value();
                Schema<?> property =
                        Objects.requireNonNull(model.getProperties().get(field));
                if (component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
                    // OpenAPI 3.0 ignores whatever stands beside a reference.
                    model.addProperty(
                            field,
                            (property.get$ref() == null ? property : new Schema<>().addAllOfItem(property))
                                    .nullable(true));
                } else if (model.getRequired() == null || !model.getRequired().contains(field)) {
                    model.addRequiredItem(field);
                }
            }
        }
    }
}
