package dev.ramet.api.connect;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.json.StrictJson;
import java.util.stream.Collectors;

/** Protobuf's JSON mapping. The library alone would take 5 for "5", drop a repeated key, and name no field at fault. */
final class JsonMessages {
    private static final int MAX_CAUSE_CHARS = 200;

    private JsonMessages() {}

    static String print(Message message) {
        try {
            return JsonFormat.printer().omittingInsignificantWhitespace().print(message);
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException(e);
        }
    }

    static void merge(byte[] json, Message.Builder message) {
        JsonNode object = StrictJson.readObject(json, JsonNode.class);
        checkMessage("", object, message.getDescriptorForType());
        object.forEachEntry((name, value) -> {
            try {
                JsonFormat.parser()
                        .merge(
                                StrictJson.MAPPER
                                        .createObjectNode()
                                        .set(name, value)
                                        .toString(),
                                message);
            } catch (InvalidProtocolBufferException e) {
                throw invalid(name, ProblemException.abridge(String.valueOf(e.getMessage()), MAX_CAUSE_CHARS));
            }
        });
    }

    private static void checkMessage(String prefix, JsonNode object, Descriptor type) {
        object.forEachEntry((name, value) -> {
            FieldDescriptor field = type.getFields().stream()
                    .filter(known -> name.equals(known.getName()) || name.equals(known.getJsonName()))
                    .findFirst()
                    .orElseThrow(() -> invalid(
                            prefix + name,
                            "unknown field; the known ones are "
                                    + type.getFields().stream()
                                            .map(FieldDescriptor::getJsonName)
                                            .sorted()
                                            .collect(Collectors.joining(", "))));
            if (!name.equals(field.getJsonName()) && object.has(field.getJsonName())) {
                throw invalid(prefix + name, "is also given as " + field.getJsonName());
            }
            if (!value.isNull()) {
                checkField(prefix + name, value, field);
            }
        });
    }

    private static void checkField(String path, JsonNode value, FieldDescriptor field) {
        if (field.isMapField()) {
            require(value.isObject(), path, "a JSON object");
            FieldDescriptor values = field.getMessageType().findFieldByName("value");
            value.forEachEntry((key, entry) -> checkValue(path + "." + key, entry, values));
        } else if (field.isRepeated()) {
            require(value.isArray(), path, "a list");
            for (int index = 0; index < value.size(); index++) {
                checkValue(path + "." + index, value.get(index), field);
            }
        } else {
            checkValue(path, value, field);
        }
    }

    private static void checkValue(String path, JsonNode value, FieldDescriptor field) {
        switch (field.getJavaType()) {
            case STRING, BYTE_STRING -> require(value.isTextual(), path, "a string");
            case BOOLEAN -> require(value.isBoolean(), path, "true or false");
            case INT, LONG, FLOAT, DOUBLE -> require(value.isNumber() || value.isTextual(), path, "a number");
            case ENUM -> require(value.isTextual() || value.isInt(), path, "the name of a value");
            case MESSAGE -> {
                if (field.getMessageType().equals(Duration.getDescriptor())) {
                    require(value.isTextual(), path, "a duration such as \"1.5s\"");
                } else {
                    require(value.isObject(), path, "a JSON object");
                    checkMessage(path + ".", value, field.getMessageType());
                }
            }
        }
    }

    private static void require(boolean holds, String path, String kind) {
        if (!holds) {
            throw invalid(path, "must be " + kind);
        }
    }

    private static ProblemException invalid(String path, String cause) {
        return ProblemException.invalid(ProblemException.abridge(path, MAX_CAUSE_CHARS), cause);
    }
}
