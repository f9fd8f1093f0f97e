package dev.ramet.activities.worker;

import dev.ramet.activities.json.StrictJson;
import io.temporal.api.common.v1.Payload;
import io.temporal.api.common.v1.Payloads;
import io.temporal.common.converter.DataConverter;
import io.temporal.common.converter.DataConverterException;
import io.temporal.common.converter.DefaultDataConverter;
import io.temporal.common.converter.JacksonJsonPayloadConverter;
import java.lang.reflect.Type;
import java.util.Objects;
import java.util.Optional;

/**
 * Holds a workflow's input to the rules of REST. Input of the wrong shape fails the workflow as an invalid request,
 * where Temporal's own converter would have its first task retried for ever.
 */
public final class StrictDataConverter implements DataConverter {
    private final DataConverter json = DefaultDataConverter.newDefaultInstance()
            .withPayloadConverterOverrides(new JacksonJsonPayloadConverter(StrictJson.MAPPER));

    @Override
    public <T> Optional<Payload> toPayload(T value) {
        return json.toPayload(value);
    }

    @Override
    public Optional<Payloads> toPayloads(Object... values) {
        return json.toPayloads(values);
    }

    @Override
    public <T> T fromPayload(Payload payload, Class<T> valueClass, Type valueType) {
        return json.fromPayload(payload, valueClass, valueType);
    }

    @Override
    public <T> T fromPayloads(int index, Optional<Payloads> content, Class<T> valueClass, Type valueType) {
        return json.fromPayloads(index, content, valueClass, valueType);
    }

    /** Decodes arguments. A missing or null request stands for an empty one. */
    @Override
    public Object[] fromPayloads(Optional<Payloads> content, Class<?>[] classes, Type[] types) {
        try {
            Object[] arguments = json.fromPayloads(content, classes, types);
            if (arguments.length == 1 && arguments[0] == null) {
                arguments[0] = StrictJson.readObject(new byte[0], classes[0]);
            }
            return arguments;
        } catch (DataConverterException e) {
            throw StrictJson.explain(Objects.requireNonNullElse(e.getCause(), e))
                    .problem()
                    .toFailure();
        }
    }
}
