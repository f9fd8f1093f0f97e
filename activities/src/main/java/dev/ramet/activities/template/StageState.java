package dev.ramet.activities.template;

import com.google.protobuf.ByteString;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.template.archive.PosixPaths;
import dev.ramet.activities.template.image.Image;
import dev.ramet.proto.guest.Profile;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A stage as far as it has been built: its files and memory, and what its instructions have set. */
final class StageState {
    private static final String WORKSPACE = "/workspace";
    private static final String DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    final Map<String, String> env = new TreeMap<>(Map.of("PATH", DEFAULT_PATH));
    final Map<String, String> args = new TreeMap<>();
    Snapshot snapshot;
    List<String> shell = List.of("/bin/sh", "-c");

    /** Empty if unset, as is {@code user}. */
    String workdir = "";

    String user = "";

    StageState(Snapshot snapshot) {
        this.snapshot = snapshot;
    }

    static StageState of(Snapshot snapshot, Profile profile) {
        StageState state = new StageState(snapshot);
        state.env.putAll(profile.getEnvMap());
        state.workdir = profile.getWorkdir().isEmpty() ? WORKSPACE : profile.getWorkdir();
        state.user = profile.getUser();
        return state;
    }

    static StageState of(Snapshot snapshot, Image image) {
        StageState state = new StageState(snapshot);
        state.env.putAll(image.env());
        // Many images say "/" where their Dockerfile said nothing.
        String workdir = PosixPaths.resolve("/", image.workdir());
        state.workdir = workdir.equals("/") ? "" : workdir;
        state.user = image.user();
        state.shell = image.shell().isEmpty() ? state.shell : image.shell();
        return state;
    }

    StageState copy() {
        StageState copy = new StageState(snapshot);
        copy.env.putAll(env);
        copy.args.putAll(args);
        copy.shell = shell;
        copy.workdir = workdir;
        copy.user = user;
        return copy;
    }

    /** As in BuildKit, the later of an {@code ARG} and an {@code ENV} wins: an {@code ENV} removes the argument. */
    Map<String, String> variables() {
        Map<String, String> variables = new TreeMap<>(env);
        variables.putAll(args);
        return variables;
    }

    String resolve(String path) {
        return PosixPaths.resolve(workdir, path);
    }

    /** It leaves nothing to the guest's own profile, which is that of the template it came from. */
    Command command(List<String> argv, Map<String, String> variables) {
        return new Command(argv, resolve("."), variables, user.isEmpty() ? "0" : account(), ByteString.EMPTY, null);
    }

    /** The colon asks the guest for Docker's rule: a number without an account is in root's group. */
    private String account() {
        return user.matches("[0-9]+") ? user + ":" : user;
    }

    Profile profile() {
        return Profile.newBuilder()
                .putAllEnv(Limits.env(env))
                .setWorkdir(workdir.isEmpty() ? WORKSPACE : workdir)
                .setUser(account())
                .build();
    }
}
