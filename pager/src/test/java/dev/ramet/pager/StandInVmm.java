package dev.ramet.pager;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.process.RamRegion;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.Remapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A real process with its memory mapped from a stack. Between commands it is blocked in a system call. */
public final class StandInVmm implements AutoCloseable {
    private final Process shell;
    private final BufferedReader replies;
    private final PrintWriter commands;
    private final GuestMemory memory;

    public StandInVmm(LayerStack stack) throws IOException {
        this(stack, false);
    }

    /** If {@code intercepted}, the stack is mapped as the process makes its regions, as for Firecracker. */
    StandInVmm(LayerStack stack, boolean intercepted) throws IOException {
        long pages = stack.map().whole().pages();
        try (InputStream script = StandInVmm.class.getResourceAsStream("stand_in_vmm.py")) {
            // A grandchild, because the JDK's reaper would take the ptrace stops of a child.
            shell = new ProcessBuilder(
                            "sh", "-c", "python3 -c \"$0\" $1; :", new String(script.readAllBytes(), UTF_8), "" + pages)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        }
        replies = shell.inputReader();
        commands = new PrintWriter(shell.outputWriter(), true);
        long pid = Long.parseLong(replies.readLine());
        List<PageRun> runs = List.of(new PageRun(0, pages / 2), new PageRun(pages / 2, pages));
        Runnable allocate = () -> commands.println("allocate");
        if (intercepted) {
            memory = GuestMemory.mapAtStart(pid, runs, allocate, stack, stack.directory(), Remapper.DIRECT);
            assertThat(memory.ram().regions()).isEqualTo(reportedRegions(runs));
        } else {
            allocate.run();
            memory = new GuestMemory(new VmmRam(pid, reportedRegions(runs)), stack, stack.directory(), Remapper.DIRECT);
            memory.mapStack();
        }
    }

    private List<RamRegion> reportedRegions(List<PageRun> runs) throws IOException {
        String[] addresses = replies.readLine().split(" ", -1);
        return List.of(
                new RamRegion(runs.getFirst(), Long.parseLong(addresses[0])),
                new RamRegion(runs.getLast(), Long.parseLong(addresses[1])));
    }

    public GuestMemory memory() {
        return memory;
    }

    public void fill(long startPage, long endPage, int step, int value) throws IOException {
        ask("fill %d %d %d %d".formatted(startPage, endPage, step, value));
    }

    public String digest() throws IOException {
        return ask("digest");
    }

    /** From now on, signals rain on the process. */
    public void startTimer() throws IOException {
        ask("tick");
    }

    /** Leaves it like a VMM that a release without fault handling started. */
    void closeUserfaultfd() throws IOException {
        ask("close_userfaultfd");
    }

    public List<String> procLines(String file) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + memory.ram().pid(), file));
    }

    private String ask(String command) throws IOException {
        commands.println(command);
        String reply = replies.readLine();
        if (reply == null) {
            throw new IOException("the process has died");
        }
        return reply;
    }

    @Override
    public void close() {
        shell.descendants().forEach(ProcessHandle::destroyForcibly);
        shell.onExit().join();
    }
}
