package dev.ramet.api.e2b;

import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.GuestWatches;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Scope;
import dev.ramet.proto.guest.FileEvent;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Watches on folders: as a stream, or polled, which the synchronous Python client does. */
@Component
final class WatchRoutes implements E2bResource.Part {
    private final Workplaces workplaces;
    private final WatchOffsets offsets;

    @CamelCase
    record Watch(
            @Nullable String path,
            @Nullable Boolean recursive,
            @Nullable Boolean includeEntry,
            @Nullable Boolean allowNetworkMounts) {}

    @CamelCase
    record Watcher(@Nullable String watcherId) {
        String checkedId() {
            return Limits.requiredText("watcherId", watcherId, 255);
        }
    }

    WatchRoutes(Workplaces workplaces, WatchOffsets offsets) {
        this.workplaces = workplaces;
        this.offsets = offsets;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.inside(
                                "POST",
                                "filesystem.Filesystem/WatchDir",
                                Route.Style.STREAMING_RPC,
                                "watchFiles",
                                Scope.FILES,
                                this::stream)
                        .readOnly(),
                FolderRoutes.rpc("CreateWatcher", "startWatch", this::create),
                FolderRoutes.rpc("GetWatcherEvents", "readWatch", this::poll).readOnly(),
                FolderRoutes.rpc("RemoveWatcher", "stopWatch", this::remove));
    }

    private Reply stream(Call call) throws IOException {
        Watch watch = call.message(Watch.class);
        Workplace place = workplaces.of(call);
        GuestWatches watches = place.watches();
        String key = Ids.newSecret();
        // First, since a start that fails may have begun it.
        call.afterResponse.add(() -> watches.stop(watches.idOf(key)));
        GuestWatches.Started started = start(place, watches, key, watch);
        return new Reply.Messages(sink -> {
            sink.send(Map.of("start", Map.of()));
            GuestWatches.Events page = new GuestWatches.Events(List.of(), started.nextOffset(), false);
            while (!page.ended()) {
                page = watches.events(started.watchId(), page.nextOffset(), Reply.BEAT_SECONDS);
                call.recheckCredential();
                for (FileEvent change : page.changes()) {
                    sink.send(Map.of("filesystem", describe(change)));
                }
                if (page.changes().isEmpty()) {
                    sink.send(Map.of("keepalive", Map.of()));
                }
            }
        });
    }

    private Reply create(Call call) throws IOException {
        Workplace place = workplaces.of(call);
        GuestWatches.Started started = start(place, place.watches(), Ids.newSecret(), call.body(Watch.class));
        offsets.add(place.sandbox, started);
        call.createdIds = List.of(started.watchId());
        return Reply.ok(Map.of("watcherId", started.watchId()));
    }

    private Reply poll(Call call) throws IOException {
        Workplace place = workplaces.of(call);
        String watchId = call.body(Watcher.class).checkedId();
        WatchOffsets.Place from = offsets.get(place.sandbox, watchId);
        GuestWatches.Events page = place.watches().events(watchId, from.offset(), 0);
        List<FileEvent> changes =
                offsets.advance(place.sandbox, watchId, from, page.nextOffset()) ? page.changes() : List.of();
        return Reply.ok(
                Map.of("events", changes.stream().map(WatchRoutes::describe).toList()));
    }

    private Reply remove(Call call) throws IOException {
        Workplace place = workplaces.of(call);
        String watchId = call.body(Watcher.class).checkedId();
        place.watches().stop(watchId);
        offsets.remove(place.sandbox, watchId);
        return Reply.EMPTY_MESSAGE;
    }

    private static GuestWatches.Started start(Workplace place, GuestWatches watches, String key, Watch watch) {
        Refusal.unsupportedIf(Boolean.TRUE.equals(watch.includeEntry()), "entries in watch events");
        Refusal.unsupportedIf(Boolean.TRUE.equals(watch.allowNetworkMounts()), "watches on network mounts");
        return watches.start(key, place.absolute(watch.path()), Boolean.TRUE.equals(watch.recursive()));
    }

    private static Map<String, String> describe(FileEvent change) {
        String type = switch (change.getType()) {
            case CREATED -> "EVENT_TYPE_CREATE";
            case MODIFIED -> "EVENT_TYPE_WRITE";
            case REMOVED -> "EVENT_TYPE_REMOVE";
            case OVERFLOW, READY, TYPE_UNSPECIFIED, UNRECOGNIZED ->
                throw new Refusal(
                        500, "data_loss", "Files changed faster than the watch was read, and events were lost.");
        };
        return Map.of("name", change.getPath().toStringUtf8(), "type", type);
    }
}
