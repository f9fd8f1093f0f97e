package dev.ramet.activities.hosts;

import java.util.List;
import java.util.Optional;

/** What placement needs of a cluster. The calls are {@link HostClient}'s. */
public interface Fleet {
    Directory directory();

    /** Known for a lost host too, but not for one that api has never reached. */
    Optional<Profile> profileOf(String hostId);

    boolean isSilent(String hostId);

    void reserve(String hostId, List<String> vmIds);

    List<String> reserveSome(String hostId, List<String> vmIds);

    void unreserve(String hostId, List<String> vmIds);
}
