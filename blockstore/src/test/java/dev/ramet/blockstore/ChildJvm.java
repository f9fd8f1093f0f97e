package dev.ramet.blockstore;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Commands that run a test class in a process of its own. */
public final class ChildJvm {
    private ChildJvm() {}

    /** The wrapper is a command that runs the JVM, or empty. */
    public static List<String> command(List<String> wrapper, Class<?> main, Path... arguments) {
        List<String> command = new ArrayList<>(wrapper);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        command.add(main.getName());
        Stream.of(arguments).map(Path::toString).forEach(command::add);
        return command;
    }

    /** A wrapper that covers the directory with a small tmpfs, which only the child can see. */
    public static List<String> withTmpfs(Path directory, int sizeBytes) {
        String size = String.valueOf(sizeBytes);
        return List.of(
                "bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", size, "--tmpfs", directory.toString());
    }
}
