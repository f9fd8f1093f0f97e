package dev.ramet.activities.evaluation.trial;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.evaluation.records.Baseline;
import dev.ramet.activities.guest.GuestProcesses;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a candidate has changed in the workspace's git repositories, as one patch. */
final class GitDiff {
    private static final int MAX_REPOSITORIES = 32;
    private static final int MAX_FOLDER_CHARS = 255;
    private static final int FIELDS_EACH = 3;
    private static final Pattern TREE = Pattern.compile("[0-9a-f]{40}|[0-9a-f]{64}");

    private final Workspace workspace;
    private final String scratch;
    private final Consumer<String> omit;

    /** {@code scratch} is a folder of the guest's that it may make and remove. {@code omit} hears what is left out. */
    GitDiff(Workspace workspace, String scratch, Consumer<String> omit) {
        this.workspace = workspace;
        this.scratch = scratch;
        this.omit = omit;
    }

    /** Before the candidate has touched anything. It runs nothing if what another fork has found will do here too. */
    @Nullable
    Baseline baseline(@Nullable Baseline known) {
        if (known != null && known.servesEveryFork()) {
            return known;
        }
        GuestProcesses.Finished found = run("baseline", Scripts.BASELINE, List.of());
        if (found == null) {
            return null;
        }
        if (!found.truncated()) {
            return parse(found.stdout());
        }
        // On a repeat, the guest may have dropped the output to make room for the candidate's own.
        if (known == null) {
            omit.accept("diff: the guest no longer has the list of repositories");
        }
        return known;
    }

    /** Null if there is no repository, or no whole patch. */
    @Nullable
    ByteString since(Baseline baseline) {
        List<Baseline.Repository> repositories = baseline.repositories();
        if (repositories.isEmpty()) {
            return null;
        }
        List<String> arguments = new ArrayList<>();
        boolean alone = repositories.size() == 1 && baseline.complete();
        for (Baseline.Repository repository : repositories) {
            boolean bare = alone || repository.folder().equals(".");
            arguments.addAll(List.of(repository.folder(), repository.tree(), bare ? "" : repository.folder() + "/"));
        }
        GuestProcesses.Finished patch = run("diff", Scripts.DIFF, arguments);
        if (patch != null && patch.truncated()) {
            omit.accept("diff: it is longer than the output that a guest keeps");
            return null;
        }
        return patch == null ? null : patch.stdout();
    }

    private GuestProcesses.@Nullable Finished run(String key, String script, List<String> arguments) {
        List<String> argv = new ArrayList<>(List.of("sh", "-c", script, key, scratch));
        argv.addAll(arguments);
        try {
            GuestProcesses.Finished finished = workspace.run(key, argv, Scripts.TIMEOUT);
            if (finished.exit().getExitCode() == 0) {
                return finished;
            }
            omit.accept("diff: git " + Scripts.complaint(finished));
        } catch (ProblemException failure) {
            if (!Workspace.refused(failure)) {
                throw failure;
            }
            omit.accept("diff: " + failure.getMessage());
        }
        return null;
    }

    private Baseline parse(ByteString output) {
        List<String> fields = Scripts.fields(output, MAX_REPOSITORIES * FIELDS_EACH);
        List<Baseline.Repository> repositories = new ArrayList<>();
        for (int at = 0; at + FIELDS_EACH <= fields.size(); at += FIELDS_EACH) {
            String folder = fields.get(at);
            String tree = fields.get(at + 1);
            if (folder.length() <= MAX_FOLDER_CHARS && TREE.matcher(tree).matches()) {
                repositories.add(
                        new Baseline.Repository(folder, tree, fields.get(at + 2).equals("committed")));
            } else {
                omit.accept("diff: git could not read the repository " + ProblemException.quote(folder));
            }
        }
        return new Baseline(repositories, repositories.size() == fields.size() / FIELDS_EACH);
    }
}
