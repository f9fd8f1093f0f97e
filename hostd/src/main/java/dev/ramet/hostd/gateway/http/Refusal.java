package dev.ramet.hostd.gateway.http;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/** An answer of the gateway's own, as a problem document. Its text goes to the guest, so it never quotes a server. */
public final class Refusal extends IOException {
    private final int status;
    private final String code;

    public Refusal(int status, String code, String detail) {
        super(detail);
        this.status = status;
        this.code = code;
    }

    public static Refusal invalid(int status, String detail) {
        return new Refusal(status, "invalid_request", detail);
    }

    public static Refusal badGateway(String detail) {
        return new Refusal(502, "unavailable", detail);
    }

    FullHttpResponse response() {
        HttpResponseStatus line = HttpResponseStatus.valueOf(status);
        Map<String, Object> problem = new LinkedHashMap<>();
        problem.put("type", "urn:ramet:problem:" + code);
        problem.put("title", line.reasonPhrase());
        problem.put("status", status);
        problem.put("detail", "Ramet's gateway " + getMessage());
        problem.put("code", code);
        problem.put("retryable", code.equals("unavailable"));
        byte[] body = JsonMapper.shared().writeValueAsBytes(problem);
        FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, line, Unpooled.wrappedBuffer(body));
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, "application/problem+json")
                .setInt(HttpHeaderNames.CONTENT_LENGTH, body.length)
                .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        return response;
    }
}
