package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.GuestFolders;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.GuestWatches;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A sandbox as one call sees it: as which account it acts, and where its relative paths start. */
final class Workplace {
    private static final String USER = "user";
    private static final String USERS_HOME = "/home/user";
    private static final double SCRIPT_SECONDS = 60;
    private static final int EXISTED = 17;
    private static final int MAX_COMPLAINT_CHARS = 1000;
    /** Takes a folder and an owner, which may be empty. Unlike mkdir -p, it gives away only what it makes. */
    private static final String MAKE_FOLDERS = """
            owner=$2
            [ -z "$owner" ] || id -u -- "$owner" >/dev/null || exit
            make() {
                [ -d "${1:-/}" ] && return
                make "${1%/*}" && { mkdir "$1" || [ -d "$1" ]; } && { [ -z "$owner" ] || chown -- "$owner:" "$1"; }
            }
            [ -d "$1" ] && exit 17
            make "$1"
            """;

    final Sandbox sandbox;
    private final Guests guests;
    private final OutputBudget outputBudget;
    private final boolean isAsUser;
    private final @Nullable String givenUser;
    private @Nullable Places places;

    private record Places(String home, String start) {}

    Workplace(Sandbox sandbox, Guests guests, OutputBudget outputBudget, boolean isAsUser, @Nullable String givenUser) {
        this.sandbox = sandbox;
        this.guests = guests;
        this.outputBudget = outputBudget;
        this.isAsUser = isAsUser;
        this.givenUser = givenUser;
        if (isAsUser && USER.equals(user())) {
            places = new Places(USERS_HOME, USERS_HOME);
        }
    }

    GuestProcesses processes() {
        return guests.processesOf(sandbox);
    }

    GuestFiles files() {
        return guests.filesOf(sandbox);
    }

    GuestFolders folders() {
        return guests.foldersOf(sandbox);
    }

    GuestWatches watches() {
        return guests.watchesOf(sandbox);
    }

    /** Null for the template's own. */
    @Nullable
    String user() {
        return givenUser == null && isAsUser ? USER : givenUser;
    }

    /** Null for the template's own. */
    @Nullable
    String workingFolder(@Nullable String given) {
        return (given == null || given.isEmpty()) && !isAsUser ? null : absolute(given);
    }

    /** Without dots or a slash at its end. As in E2B, {@code ~} is the home folder. */
    String absolute(@Nullable String given) {
        String path = Limits.text("path", requireNonNullElse(given, ""), Command.MAX_PATH_BYTES);
        if (path.equals("~") || path.startsWith("~/")) {
            path = places().home() + path.substring(1);
        } else if (!path.startsWith("/")) {
            path = places().start() + "/" + path;
        }
        Deque<String> names = new ArrayDeque<>();
        for (String name : Splitter.on('/').omitEmptyStrings().split(path)) {
            if (name.equals("..")) {
                names.pollLast();
            } else if (!name.equals(".")) {
                names.add(name);
            }
        }
        return "/" + String.join("/", names);
    }

    static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    /** Returns false if it was there already. */
    boolean makeFolder(String path) {
        String owner = user();
        List<String> argv = List.of("sh", "-c", MAKE_FOLDERS, "mkdir", path, requireNonNullElse(owner, ""));
        return run(owner == null ? null : "0", argv).exit().getExitCode() != EXISTED;
    }

    /** The guest agent would make them by itself, but for the template's own account. */
    void makeParentsOf(String path) {
        String parent = path.substring(0, Math.max(1, path.lastIndexOf('/')));
        if (givenUser != null || (isAsUser && !parent.equals(USERS_HOME))) {
            var _ = makeFolder(parent);
        }
    }

    void write(String path, InputStream content) throws IOException {
        makeParentsOf(path);
        files().write(Ids.newSecret(), path, content);
        String owner = user();
        if (owner != null) {
            var _ = run("0", List.of("chown", "--", owner + ":", path));
        }
    }

    private Places places() {
        if (places == null) {
            String printed = run(user(), List.of("sh", "-c", "printf '%s\\0%s' \"$HOME\" \"$PWD\""))
                    .stdout()
                    .toStringUtf8();
            int end = Math.max(0, printed.indexOf('\0'));
            String home = printed.substring(0, end);
            places = new Places(home, isAsUser ? home : printed.substring(end).replace("\0", ""));
        }
        return places;
    }

    private GuestProcesses.Finished run(@Nullable String user, List<String> argv) {
        try (OutputBudget.Share share = outputBudget.newShare()) {
            var command = new Command(argv, null, null, user, ByteString.EMPTY, SCRIPT_SECONDS);
            GuestProcesses.Finished run = processes().exec(Ids.newSecret(), command, share);
            int exitCode = run.exit().getExitCode();
            if (exitCode != 0 && exitCode != EXISTED) {
                String complaint =
                        ProblemException.abridge(run.stderr().toStringUtf8().strip(), MAX_COMPLAINT_CHARS);
                throw new ProblemException(
                        ProblemCode.INVALID_REQUEST,
                        "%s exited with %d in the sandbox: %s".formatted(argv.getFirst(), exitCode, complaint));
            }
            return run;
        }
    }
}
