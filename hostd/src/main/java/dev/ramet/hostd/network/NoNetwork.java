package dev.ramet.hostd.network;

import dev.ramet.hostd.network.rules.NetworkPolicy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** A host whose guests' network cards are plugged into nothing. */
final class NoNetwork implements Networks {
    @Override
    public Optional<VmNetwork> attach(Path vmDirectory, int uid, NetworkPolicy policy, Path answersFrom) {
        return Optional.empty();
    }

    @Override
    public Optional<VmNetwork> adopt(Path vmDirectory) throws IOException {
        NetworkJournal.erase(vmDirectory);
        return Optional.empty();
    }

    @Override
    public void finishRecovery() {}
}
