package dev.ramet.hostd.pool;

import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.chore.Chore;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.machine.Standby;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.template.Templates;
import dev.ramet.hostd.vmm.MachineSize;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts VMs from what was made ahead: a warm VM for a template, or else a spare VMM of the right size. */
public final class Pools {
    private static final Logger LOG = LoggerFactory.getLogger(Pools.class);

    /** A refill would take processor time from the new sandbox's first command. */
    private static final Duration REFILL_DELAY = Duration.ofMillis(500);

    private static final Duration ROOM_DELAY = Duration.ofSeconds(5);

    private interface Maker<K> {
        Standby make(K kind) throws IOException;
    }

    private final Machines machines;
    private final MemoryBudget budget;
    private final Pool<String, Standby> warm;
    private final Pool<MachineSize, Standby> spare;
    private final Chore refilling = new Chore("refill the pools", this::refill);
    private final Lock making = new ReentrantLock(true);
    private final AtomicInteger startsUnderWay = new AtomicInteger();

    public Pools(Machines machines, Templates templates, MemoryBudget budget, int warmVms, int spareVmms) {
        this.machines = machines;
        this.budget = budget;
        Maker<String> warmer = templateId -> {
            try (Captures.Held template = templates.hold(templateId)) {
                return machines.makeWarm(template);
            }
        };
        this.warm = new Pool<>(source("warm", warmer), warmVms);
        this.spare = new Pool<>(source("spare", machines::makeSpare), spareVmms);
    }

    public void start() {
        refilling.start();
    }

    /** See {@link Machines#restore}. */
    public Machine restore(String id, String tenantId, Captures.Held capture, NetworkPolicy policy) throws IOException {
        startsUnderWay.incrementAndGet();
        try {
            return machines.restore(id, tenantId, capture, policy, standbyFor(capture));
        } finally {
            startsUnderWay.decrementAndGet();
            refilling.requestWithin(REFILL_DELAY);
        }
    }

    /** Ends what is ready. The pools fill again as they are asked. */
    public void drain() {
        warm.drain();
        spare.drain();
    }

    /** As {@link #drain}, but waits for what is being made, and ends that too. */
    public void drainWhole() {
        making.lock();
        try {
            drain();
        } finally {
            making.unlock();
        }
    }

    private Optional<Standby> standbyFor(Captures.Held capture) throws IOException {
        CaptureRecord saved = capture.record();
        if (!machines.requireRestorable(saved.vmm()).runner().equals(machines.vmmIdentity())) {
            return Optional.empty();
        }
        String captureId = capture.files().diskImageId();
        Optional<Standby> found = Templates.isTemplateId(captureId) ? takeLive(warm, captureId) : Optional.empty();
        return found.isPresent() ? found : takeLive(spare, saved.size());
    }

    private <K> Optional<Standby> takeLive(Pool<K, Standby> pool, K kind) throws IOException {
        Optional<Standby> taken = pool.take(kind);
        while (taken.isPresent() && !taken.get().isAlive()) {
            discard(taken.get());
            taken = pool.take(kind);
        }
        return taken;
    }

    /** One at a time, so that each waits for a quiet moment. */
    private void refill() throws IOException {
        Duration next = REFILL_DELAY;
        making.lock();
        try {
            warm.trim();
            spare.trim();
            if (budget.unclaimedBytes() < 2 * budget.reserveBytes() + MemoryBudget.START_BYTES) {
                next = ROOM_DELAY;
            } else if (startsUnderWay.get() < Math.ceilDiv(Runtime.getRuntime().availableProcessors(), 2)) {
                if (!spare.fillOne() && !warm.fillOne()) {
                    return;
                }
                next = Duration.ZERO;
            }
        } catch (IOException | HostException e) {
            LOG.warn("Cannot make a VM ahead: {}", e.getMessage());
        } finally {
            making.unlock();
        }
        refilling.requestWithin(next);
    }

    private <K> Pool.Source<K, Standby> source(String mark, Maker<K> maker) {
        return new Pool.Source<>() {
            @Override
            public Standby make(K kind) throws IOException {
                Standby made = maker.make(kind);
                try {
                    // It shows an operator what the pools hold.
                    Files.writeString(machines.directory(made.name()).resolve(mark), kind + "\n");
                } catch (IOException e) {
                    discard(made);
                    throw e;
                }
                return made;
            }

            @Override
            public void discard(Standby made) {
                Pools.this.discard(made);
            }
        };
    }

    private void discard(Standby standby) {
        try {
            machines.remove(standby.name());
        } catch (IOException e) {
            LOG.warn("Cannot remove {}; the next start of hostd will: {}", standby.name(), e.getMessage());
        }
    }
}
