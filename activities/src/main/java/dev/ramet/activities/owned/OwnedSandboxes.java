package dev.ramet.activities.owned;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Sandbox;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sandboxes and snapshots that an evaluation, a run or a build makes for itself, from inside its activities. They are
 * ordinary ones, which users can read, but no workflow of their own makes them.
 *
 * <p>A key names one thing of one owner. A call may be repeated under its key, at any time and after any crash, and has
 * one effect. Failures are {@code ProblemException}s. After {@code UNAVAILABLE} and {@code CAPACITY_EXCEEDED} the same
 * key may yet succeed; no call waits for room.
 */
public interface OwnedSandboxes {
    /** {@code ownerId} is unique among all of a tenant's evaluations and runs, deleted ones too. */
    record Owner(String tenantId, String ownerId) {}

    /**
     * {@code env} and {@code labels} are laid over the inherited ones. Runs store and digest it as JSON.
     *
     * @param network null if all of it is inherited
     */
    record Options(
            Map<String, String> env,
            Map<String, String> labels,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            NetworkChange network) {
        public Options withLabels(Map<String, String> others) {
            return new Options(env, others, network);
        }
    }

    /** Null stands for the default. */
    record Template(
            @Nullable String name,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib) {}

    /** Refuses what {@link #capture} would refuse now. Returns the id, so that a name is looked up only once. */
    String resolveSource(String tenantId, String sandboxOrSnapshot);

    /** Refuses a template or a size that can never work. */
    void checkTemplate(String tenantId, Template template);

    /**
     * A durable snapshot of a sandbox as it is now, running or paused, or a second reference to a snapshot, which
     * outlives the first. Returns its id.
     *
     * @param listed whether users can see, restore and delete it
     */
    String capture(Owner owner, String key, String sourceId, boolean listed);

    /** Makes an unlisted snapshot listed, and the user's: {@link #close} leaves it. */
    void giveSnapshot(Owner owner, String snapshotId);

    /** Returns at once. The host's copy goes soon after, if no other snapshot needs it. */
    void deleteSnapshot(Owner owner, String snapshotId);

    /** As {@link #deleteSnapshot}, for whatever {@link #capture} has made or half made under this key. */
    void discardCapture(Owner owner, String key);

    /**
     * Starts a sandbox, which has no lifetime and wakes from any pause. A repeat returns it in whatever state it has
     * reached since, even failed or destroyed. One whose VM dies as it starts is {@code UNAVAILABLE} or comes back failed.
     */
    Sandbox restore(Owner owner, String key, String snapshotId, Options options);

    /** As {@link #restore}, from a template, which may take minutes to build. */
    Sandbox create(Owner owner, String key, Template template, Options options);

    /** Puts a running, paused or failed sandbox back to a snapshot, in a new VM. A repeat does not do it again. */
    Sandbox rollback(Owner owner, String key, String sandboxId, String snapshotId);

    /** Pauses a running sandbox, and returns once its VM is gone. A failed or destroyed one is left alone. */
    void pause(Owner owner, String sandboxId);

    /** The sandbox as its host says it is now, resumed if it was paused. It may be failed or destroyed. */
    Sandbox awake(Owner owner, String sandboxId);

    /** Returns once the host has confirmed. */
    void destroy(Owner owner, String sandboxId);

    /** Makes a sandbox the user's, with the timeouts of its source: {@link #close} leaves it. */
    void giveSandbox(Owner owner, String sandboxId);

    /**
     * Refuses whatever the owner tries to make from now on, and removes all that it has made or half made and has not
     * given away. Returns once the host has confirmed. It may be called again, to remove the snapshots too.
     */
    void close(Owner owner, boolean keepListedSnapshots);
}
