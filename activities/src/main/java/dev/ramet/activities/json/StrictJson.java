package dev.ramet.activities.json;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.exc.InvalidNullException;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.type.LogicalType;
import dev.ramet.activities.ProblemException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** snake_case JSON that coerces nothing, and whose errors name the field and the cause. */
public final class StrictJson {
    private static final int MAX_DEPTH = 16;
    private static final int MAX_TOKENS = 1_000_000;
    private static final int MAX_CAUSE_CHARS = 200;

    public static final ObjectMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .maxTokenCount(MAX_TOKENS)
                            .build())
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .build())
            .addModule(new SimpleModule().setDeserializerModifier(new UnnamedAnySetter()))
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .defaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
            .withCoercionConfig(
                    LogicalType.Textual,
                    text -> text.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                            .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                            .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail))
            .build();

    private StrictJson() {}

    /** Reads exactly one object. No input at all stands for an empty one. */
    public static <T> T readObject(byte[] json, Class<T> type) {
        try (JsonParser parser = MAPPER.createParser(json)) {
            JsonToken first = parser.nextToken();
            if (first == null) {
                return MAPPER.readValue("{}", type);
            }
            if (first != JsonToken.START_OBJECT) {
                throw ProblemException.invalid("body", "must be a JSON object");
            }
            T value = MAPPER.readValue(parser, type);
            if (parser.nextToken() != null) {
                throw ProblemException.invalid("body", "has trailing content after the JSON object");
            }
            return value;
        } catch (IOException e) {
            throw explain(e);
        }
    }

    public static String write(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static ProblemException explain(Throwable failure) {
        if (!(failure instanceof JsonMappingException mapping)) {
            return ProblemException.invalid("body", syntaxCause(failure));
        }
        String path = mapping.getPath().stream()
                .map(step -> Objects.requireNonNullElse(step.getFieldName(), Integer.toString(step.getIndex())))
                .collect(Collectors.joining("."));
        return ProblemException.invalid(
                path.isEmpty() ? "body" : ProblemException.abridge(path, MAX_CAUSE_CHARS), mappingCause(mapping));
    }

    private static String mappingCause(JsonMappingException failure) {
        return switch (failure) {
            case UnrecognizedPropertyException unknown ->
                "unknown field; the known ones are "
                        + unknown.getKnownPropertyIds().stream()
                                .map(Object::toString)
                                .sorted()
                                .collect(Collectors.joining(", "));
            case InvalidNullException _ -> "must not be null";
            case MismatchedInputException mismatch -> "must be " + nameOf(mismatch.getTargetType());
            default -> syntaxCause(Objects.requireNonNullElse(failure.getCause(), failure));
        };
    }

    private static String syntaxCause(Throwable failure) {
        return switch (failure) {
            case InputCoercionException _ -> "the number is out of range";
            case StreamConstraintsException _ ->
                "the JSON is nested more than %d deep, has over %d tokens, or has an overlong name or number"
                        .formatted(MAX_DEPTH, MAX_TOKENS);
            case JsonProcessingException syntax -> {
                // What follows these marks is advice on configuring Jackson.
                String cause =
                        syntax.getOriginalMessage().split(": enable `| \\(start marker| \\(for \\w+ starting", 2)[0];
                // A bare word may be a secret whose quotes were forgotten.
                yield "malformed JSON: "
                        + (cause.startsWith("Unrecognized token")
                                ? "text must be in double quotes"
                                : ProblemException.abridge(cause, MAX_CAUSE_CHARS));
            }
            default -> "malformed JSON: not UTF-8 text";
        };
    }

    private static String nameOf(@Nullable Class<?> type) {
        if (type == String.class) {
            return "a string";
        }
        if (type == Integer.class) {
            return "an integer";
        }
        if (type == Double.class) {
            return "a number";
        }
        if (type != null && Collection.class.isAssignableFrom(type)) {
            return "a list";
        }
        return type == Boolean.class ? "true or false" : "a JSON object";
    }
}
