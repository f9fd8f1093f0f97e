package dev.ramet.api.http;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.json.StrictJson;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.MultivaluedMap;
import jakarta.ws.rs.ext.MessageBodyReader;
import jakarta.ws.rs.ext.MessageBodyWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;

/** Reads and writes records as JSON. */
public final class JsonBodies implements MessageBodyReader<Record>, MessageBodyWriter<Record> {
    /** Room for the largest stdin with every byte escaped. */
    private static final int MAX_BODY_BYTES = 8 * 1024 * 1024;

    @Override
    public boolean isReadable(Class<?> type, Type genericType, Annotation[] annotations, MediaType mediaType) {
        return type.isRecord();
    }

    @Override
    public Record readFrom(
            Class<Record> type,
            Type genericType,
            Annotation[] annotations,
            MediaType mediaType,
            MultivaluedMap<String, String> headers,
            InputStream body)
            throws IOException {
        byte[] json = body.readNBytes(MAX_BODY_BYTES + 1);
        if (json.length > MAX_BODY_BYTES) {
            throw new WebApplicationException("body: must be at most %d bytes".formatted(MAX_BODY_BYTES), 413);
        }
        if (json.length > 0
                && headers.containsKey(HttpHeaders.CONTENT_TYPE)
                && !MediaType.APPLICATION_JSON_TYPE.isCompatible(mediaType)) {
            throw new WebApplicationException(
                    "Content-Type: must be application/json, not " + ProblemException.quote(mediaType.toString()), 415);
        }
        return StrictJson.readObject(json, type);
    }

    @Override
    public boolean isWriteable(Class<?> type, Type genericType, Annotation[] annotations, MediaType mediaType) {
        return type.isRecord();
    }

    @Override
    public void writeTo(
            Record value,
            Class<?> type,
            Type genericType,
            Annotation[] annotations,
            MediaType mediaType,
            MultivaluedMap<String, Object> headers,
            OutputStream body)
            throws IOException {
        StrictJson.MAPPER
                .writer()
                .without(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
                .writeValue(body, value);
    }
}
