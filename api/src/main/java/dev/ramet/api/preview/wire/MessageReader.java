package dev.ramet.api.preview.wire;

import com.google.protobuf.ByteString;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpObjectDecoder;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.util.AsciiString;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses HTTP/1 messages. It never parses ahead, so the bytes after one can still be had as they came. */
public final class MessageReader<H extends HttpMessage> {
    public static final int MAX_LINE_BYTES = 16 * 1024;
    public static final int MAX_HEADER_BYTES = 32 * 1024;
    /** A tiny header takes fifty times its size once it is parsed. */
    public static final int MAX_HEADERS = 200;

    private static final int MAX_CONTENT_BYTES = 256 * 1024;

    private final Class<H> headType;
    private final HttpObjectDecoder decoder;
    private final HeaderCount headerCount;
    private final EmbeddedChannel channel;
    private boolean inBody;

    /** Waits for the next bytes, and returns none at the end. */
    public interface Source {
        ByteString read() throws IOException;
    }

    /** The headers and trailers of one message. */
    private static final class HeaderCount {
        private int count;

        void add() {
            if (++count > MAX_HEADERS) {
                throw new TooLongHttpHeaderException();
            }
        }
    }

    private MessageReader(Class<H> headType, HeaderCount headerCount, HttpObjectDecoder decoder) {
        this.headerCount = headerCount;
        this.headType = headType;
        this.decoder = decoder;
        decoder.setSingleDecode(true);
        channel = Codecs.host(decoder);
    }

    public static MessageReader<HttpRequest> ofRequests() {
        HeaderCount headers = new HeaderCount();
        return new MessageReader<>(HttpRequest.class, headers, new HttpRequestDecoder(limits()) {
            @Override
            protected AsciiString splitHeaderName(byte[] line, int start, int length) {
                headers.add();
                return super.splitHeaderName(line, start, length);
            }
        });
    }

    public static MessageReader<HttpResponse> ofResponsesTo(HttpMethod method) {
        HeaderCount headers = new HeaderCount();
        // Servers written by hand end lines with a bare LF. That smuggles nothing: every answer is framed anew.
        HttpDecoderConfig lenient = limits().setStrictLineParsing(false);
        return new MessageReader<>(HttpResponse.class, headers, new HttpResponseDecoder(lenient) {
            @Override
            protected AsciiString splitHeaderName(byte[] line, int start, int length) {
                headers.add();
                return super.splitHeaderName(line, start, length);
            }

            @Override
            protected boolean isContentAlwaysEmpty(HttpMessage response) {
                return method.equals(HttpMethod.HEAD)
                        || ((HttpResponse) response).status().codeClass() == HttpStatusClass.INFORMATIONAL
                        || super.isContentAlwaysEmpty(response);
            }
        });
    }

    /** Throws {@link ProtocolException} for what is not HTTP or is too long, and {@link EOFException} at the end. */
    public H readHead(Source source) throws IOException {
        headerCount.count = 0;
        H head = headType.cast(next(source));
        List<String> codings = head.headers().getAll(HttpHeaderNames.TRANSFER_ENCODING);
        boolean plainlyChunked = codings.size() == 1
                && codings.getFirst().equalsIgnoreCase("chunked")
                && head.protocolVersion().equals(HttpVersion.HTTP_1_1);
        if (head.protocolVersion().majorVersion() != 1 || !(codings.isEmpty() || plainlyChunked)) {
            throw new ProtocolException("an unknown version or transfer coding");
        }
        inBody = true;
        return head;
    }

    /** Whether the last head's message has yet to end. */
    public boolean inBody() {
        return inBody;
    }

    /** Waits for some of the body or its end, and returns all that has come. Trailers are dropped. */
    public ByteString readBody(Source source) throws IOException {
        ByteString.Output body = ByteString.newOutput();
        HttpObject part = next(source);
        while (part instanceof HttpContent content) {
            content.content().readBytes(body, content.content().readableBytes());
            content.release();
            inBody = !(content instanceof LastHttpContent);
            part = inBody ? parseBuffered() : null;
        }
        return body.toByteString();
    }

    /** Ends a message that states no body. Netty would read one after an early draft's WebSocket handshake. */
    public void requireNoBody() throws IOException {
        if (!(parseBuffered() instanceof LastHttpContent last) || last.content().isReadable()) {
            throw new ProtocolException("a body of no stated length");
        }
        inBody = false;
    }

    /** Stops parsing, and returns what has come after the last message. */
    public ByteString remainder() {
        channel.pipeline().remove(decoder);
        return Codecs.drain(channel.inboundMessages());
    }

    private HttpObject next(Source source) throws IOException {
        HttpObject part = parseBuffered();
        while (part == null) {
            if (!channel.isOpen()) {
                throw new EOFException();
            }
            ByteString bytes = source.read();
            if (bytes.isEmpty()) {
                // The close ends a body that has no stated length.
                channel.finish();
            } else {
                channel.writeInbound(Codecs.bufferOf(bytes));
            }
            part = parseBuffered();
        }
        return part;
    }

    private @Nullable HttpObject parseBuffered() throws ProtocolException {
        if (channel.inboundMessages().isEmpty() && channel.isOpen()) {
            channel.writeInbound(Unpooled.EMPTY_BUFFER);
        }
        HttpObject part = channel.readInbound();
        if (part != null && part.decoderResult().isFailure()) {
            // Netty's message quotes the input, which may hold a credential.
            throw new ProtocolException("a malformed or overlong message");
        }
        return part;
    }

    private static HttpDecoderConfig limits() {
        return new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES)
                .setMaxChunkSize(MAX_CONTENT_BYTES);
    }
}
