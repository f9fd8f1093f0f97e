package dev.ramet.hostd.network.slot;

import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes slots ahead of need, and removes used ones afterwards. A slot serves one VM only. */
public final class SlotPool {
    private static final Logger LOG = LoggerFactory.getLogger(SlotPool.class);

    public interface Source {
        /** Leaves nothing behind if it fails. */
        Slot make() throws IOException;

        void remove(int number) throws IOException;
    }

    private final Source source;
    private final int size;
    private final Executor background;
    private final Queue<Slot> ready = new ConcurrentLinkedQueue<>();

    /** The executor must run one task at a time. */
    public SlotPool(Source source, int size, Executor background) {
        this.source = source;
        this.size = size;
        this.background = background;
    }

    /** A refill that fails is tried again when the next slot is taken. */
    public void refill() {
        background.execute(() -> {
            try {
                if (ready.size() < size) {
                    ready.add(source.make());
                    // One at a time, so that removals get their turn.
                    refill();
                }
            } catch (IOException e) {
                LOG.warn("Cannot make a network slot ahead: {}", e.getMessage());
            }
        });
    }

    public Slot take() throws IOException {
        Slot slot = ready.poll();
        refill();
        return slot == null ? source.make() : slot;
    }

    public void discard(int number) {
        background.execute(() -> {
            try {
                source.remove(number);
            } catch (IOException e) {
                LOG.warn("Cannot remove network slot {}; the next start of hostd will: {}", number, e.getMessage());
            }
        });
    }
}
