package dev.ramet.activities.hosts;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.proto.host.HostLoad;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/**
 * The hosts that take new sandboxes, as last heard of. A choice looks at a few, however many there are. It is only a
 * guess, since other replicas place too: a host's answer to a reservation is what counts.
 */
public final class Directory {
    /** A few random choices balance nearly as well as a full search, and keep replicas from all picking the same. */
    private static final int SAMPLE = 4;
    /** How much fuller than another a host may be, and still be chosen for having the data. */
    private static final double WORTH_OF_DATA = 0.25;

    private static final int HOSTS_FOR_EACH_DATUM = 4;
    private static final int MAX_DATA = 100_000;
    private static final long MIB = 1 << 20;

    private static final class Entry {
        final String hostId;
        final Profile profile;
        long budgetMib;
        int count;
        int room;
        /** Its place among those of its profile that have room, or -1. */
        int place = -1;

        Entry(String hostId, Profile profile) {
            this.hostId = hostId;
            this.profile = profile;
        }

        double fullness() {
            return (double) count / (count + room);
        }

        boolean suits(Need need) {
            return budgetMib >= need.memoryMib() && runs(profile, need);
        }
    }

    private final Map<String, Entry> entries = new LinkedHashMap<>();
    private final Map<Profile, List<Entry>> withRoom = new HashMap<>();
    private final LinkedHashMap<String, LinkedHashSet<String>> holders = new LinkedHashMap<>();

    public synchronized void update(String hostId, Profile profile, HostLoad load) {
        Entry entry = entries.get(hostId);
        if (entry == null || !entry.profile.equals(profile)) {
            remove(hostId);
            entry = new Entry(hostId, profile);
            entries.put(hostId, entry);
        }
        entry.budgetMib = load.getMemoryBudgetBytes() / MIB;
        entry.count = load.getSandboxCount();
        setRoom(entry, load.getRoom());
    }

    public synchronized void remove(String hostId) {
        Entry entry = entries.remove(hostId);
        if (entry != null) {
            setRoom(entry, 0);
        }
    }

    /** Corrects the host's room until it is next heard of. */
    public synchronized void noteReserved(String hostId, int count, boolean isFull) {
        Entry entry = entries.get(hostId);
        if (entry != null) {
            entry.count += count;
            setRoom(entry, isFull ? 0 : Math.max(0, entry.room - count));
        }
    }

    public synchronized void noteHolder(String dataId, String hostId) {
        LinkedHashSet<String> hostIds = requireNonNullElse(holders.get(dataId), new LinkedHashSet<>());
        holders.putLast(dataId, hostIds);
        hostIds.addLast(hostId);
        if (hostIds.size() > HOSTS_FOR_EACH_DATUM) {
            hostIds.removeFirst();
        }
        if (holders.size() > MAX_DATA) {
            holders.pollFirstEntry();
        }
    }

    /** Whether it could run the VM, if it had room. */
    public synchronized boolean suits(String hostId, Need need) {
        Entry entry = entries.get(hostId);
        return entry != null && entry.suits(need);
    }

    /** A few at random, with or without room. It looks at every host, and is for when none seems to have any. */
    public synchronized List<String> someThatSuit(Need need) {
        List<Entry> some = new ArrayList<>();
        if (!entries.isEmpty()) {
            sample(List.copyOf(entries.values()), entry -> entry.suits(need), some);
        }
        return some.stream().map(entry -> entry.hostId).toList();
    }

    public synchronized boolean isEmpty() {
        return entries.isEmpty();
    }

    /** A host that suits and has room, other than those that have been tried. */
    public synchronized Optional<String> choose(Need need, Set<String> tried) {
        Set<String> near = need.dataId() == null ? Set.of() : requireNonNullElse(holders.get(need.dataId()), Set.of());
        Predicate<Entry> open = entry -> entry.room > 0 && !tried.contains(entry.hostId) && entry.suits(need);
        List<Entry> shortlist = new ArrayList<>();
        near.stream().map(entries::get).filter(Objects::nonNull).filter(open).forEach(shortlist::add);
        withRoom.forEach((profile, group) -> {
            if (runs(profile, need)) {
                sample(group, open, shortlist);
            }
        });
        return shortlist.stream()
                .min(Comparator.comparingDouble(
                        entry -> entry.fullness() - (near.contains(entry.hostId) ? WORTH_OF_DATA : 0)))
                .map(entry -> entry.hostId);
    }

    private static void sample(List<Entry> group, Predicate<Entry> open, List<Entry> into) {
        int start = ThreadLocalRandom.current().nextInt(group.size());
        int wanted = into.size() + SAMPLE;
        for (int step = 0; step < group.size() && into.size() < wanted; step++) {
            Entry entry = group.get((start + step) % group.size());
            if (open.test(entry)) {
                into.add(entry);
            }
        }
    }

    private static boolean runs(Profile profile, Need need) {
        return need.origin() == null || profile.continuesGuestsOf(need.origin());
    }

    private void setRoom(Entry entry, int room) {
        entry.room = room;
        if ((room > 0) == (entry.place >= 0)) {
            return;
        }
        List<Entry> group = withRoom.computeIfAbsent(entry.profile, _ -> new ArrayList<>());
        if (room > 0) {
            entry.place = group.size();
            group.add(entry);
            return;
        }
        Entry last = group.removeLast();
        if (entry.place < group.size()) {
            last.place = entry.place;
            group.set(entry.place, last);
        }
        entry.place = -1;
        if (group.isEmpty()) {
            withRoom.remove(entry.profile);
        }
    }
}
