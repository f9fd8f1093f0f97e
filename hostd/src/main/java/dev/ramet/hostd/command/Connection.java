package dev.ramet.hostd.command;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the options that say where hostd listens, and with which token. */
final class Connection {
    private static final int MIN_TOKEN_LENGTH = 16;

    private Connection() {}

    static InetSocketAddress address(String option, String value) throws IOException {
        try {
            HostAndPort address = HostAndPort.fromString(value);
            return new InetSocketAddress(address.getHost(), address.getPort());
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new IOException(option + " must be HOST:PORT, not " + value, e);
        }
    }

    static String token(Path file) throws IOException {
        String token = Files.readString(file).strip();
        if (token.length() < MIN_TOKEN_LENGTH) {
            throw new IOException(file + " must hold a token of at least " + MIN_TOKEN_LENGTH + " characters");
        }
        return token;
    }
}
