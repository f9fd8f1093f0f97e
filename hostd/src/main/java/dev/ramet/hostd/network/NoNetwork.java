package dev.ramet.hostd.network;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** A host whose guests' network cards are plugged into nothing. */
final class NoNetwork implements Networks {
    @Override
    public Optional<Port> reserve(Path vmDirectory, int uid) {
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
