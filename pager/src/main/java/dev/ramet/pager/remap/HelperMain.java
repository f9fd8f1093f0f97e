package dev.ramet.pager.remap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * The process behind {@link HelperRemapper}. A request is a line of pid, plan and the plan's path in the VMM; the reply
 * is the pid and an error, or nothing. Fields are parted by tabs. At the end of its input it finishes what it has begun.
 */
final class HelperMain {
    private HelperMain() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (ExecutorService jobs = Executors.newCachedThreadPool()) {
            for (String line = requests.readLine(); line != null; line = requests.readLine()) {
                String[] fields = line.split("\t", -1);
                PlanFile plan = new PlanFile(Path.of(fields[1]), Path.of(fields[2]));
                jobs.execute(() -> System.out.println(fields[0] + "\t" + run(Long.parseLong(fields[0]), plan)));
            }
        }
    }

    /** After the outcome the stub only unmaps the plan, which the filter must allow. */
    private static String run(long pid, PlanFile plan) {
        try {
            Tracee.whileUnfiltered(pid, tracee -> {
                Stub.launch(tracee, plan);
                tracee.runUntil(plan::hasOutcome, PlanFile.patience());
            });
            return "";
        } catch (IOException e) {
            return String.valueOf(e.getMessage()).replaceAll("\\s", " ");
        }
    }
}
