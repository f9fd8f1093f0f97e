package dev.ramet.hostd.gateway.http;

import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.util.AsciiString;
import java.util.function.BooleanSupplier;

/** Netty's decoders, strict and bounded. It bounds only the headers' bytes, and tiny ones take far more of the heap. */
final class Decoders {
    private static final int MAX_LINE_BYTES = 16 * 1024;
    private static final int MAX_HEADER_BYTES = 64 * 1024;
    private static final int MAX_HEADERS = 256;

    private Decoders() {}

    private static HttpDecoderConfig config() {
        return new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES)
                .setMaxChunkSize(MAX_HEADER_BYTES)
                .setStrictLineParsing(true)
                .setUseRfc9112TransferEncoding(true);
    }

    private static void requireRoom(int headers) {
        if (headers > MAX_HEADERS) {
            throw new TooLongHttpHeaderException("too many headers");
        }
    }

    static final class Requests extends HttpRequestDecoder {
        private int headers;

        Requests() {
            super(config());
        }

        @Override
        protected HttpMessage createMessage(String[] line) throws Exception {
            headers = 0;
            return super.createMessage(line);
        }

        @Override
        protected AsciiString splitHeaderName(byte[] line, int start, int length) {
            requireRoom(++headers);
            return super.splitHeaderName(line, start, length);
        }
    }

    static final class Responses extends HttpResponseDecoder {
        private final BooleanSupplier headOnly;
        private int headers;

        Responses(BooleanSupplier headOnly) {
            super(config());
            this.headOnly = headOnly;
        }

        @Override
        protected HttpMessage createMessage(String[] line) {
            headers = 0;
            return super.createMessage(line);
        }

        @Override
        protected AsciiString splitHeaderName(byte[] line, int start, int length) {
            requireRoom(++headers);
            return super.splitHeaderName(line, start, length);
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpMessage response) {
            // Netty would give a body to a 101 that looks like one of WebSocket's first drafts.
            return headOnly.getAsBoolean()
                    || ((HttpResponse) response).status().code() == 101
                    || super.isContentAlwaysEmpty(response);
        }
    }
}
