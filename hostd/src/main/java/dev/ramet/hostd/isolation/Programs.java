package dev.ramet.hostd.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The host's programs. */
public final class Programs {
    private static final long LIMIT_SECONDS = 60;

    private Programs() {}

    public static Optional<Path> find(String name) {
        String searchPath = System.getenv().getOrDefault("PATH", "") + ":/usr/bin:/usr/sbin:/bin:/sbin";
        return Arrays.stream(searchPath.split(":", -1))
                .map(directory -> Path.of(directory, name))
                .filter(file -> file.isAbsolute() && Files.isExecutable(file))
                .findFirst();
    }

    public static Path require(String name, String debianPackage) throws IOException {
        return find(name)
                .orElseThrow(() -> new IOException(name + " is not on PATH; install the package " + debianPackage))
                .toRealPath();
    }

    /** Runs a command that ends by itself. */
    public static String output(List<String> command) throws IOException {
        return output(command, "");
    }

    /** The command must read its input before it prints much. */
    public static String output(List<String> command, String input) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        CompletableFuture<?> overdue = new CompletableFuture<>();
        var _ = overdue.orTimeout(LIMIT_SECONDS, TimeUnit.SECONDS).whenComplete((_, _) -> process.destroyForcibly());
        try {
            try (OutputStream toProcess = process.getOutputStream()) {
                toProcess.write(input.getBytes(UTF_8));
            }
            String printed = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            int exitCode = await(process, command.getFirst());
            if (exitCode != 0) {
                throw new IOException(String.join(" ", command) + " exited with " + exitCode + ": " + printed);
            }
            return printed;
        } finally {
            overdue.cancel(false);
        }
    }

    public static int await(Process process, String name) throws IOException {
        try {
            if (!process.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS)) {
                process.destroyForcibly();
                throw new IOException(name + " did not end within " + LIMIT_SECONDS + " s");
            }
            return process.exitValue();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted while waiting for " + name, e);
        }
    }
}
