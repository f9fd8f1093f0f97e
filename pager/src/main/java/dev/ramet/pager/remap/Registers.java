package dev.ramet.pager.remap;

/** A stopped thread's registers. */
final class Registers {
    /** In the order of the kernel's {@code user_regs_struct}, which goes on with registers that stay as they are. */
    enum Name {
        R15,
        R14,
        R13,
        R12,
        RBP,
        RBX,
        R11,
        R10,
        R9,
        R8,
        RAX,
        RCX,
        RDX,
        RSI,
        RDI,
        ORIG_RAX,
        RIP,
        CS,
        EFLAGS,
        RSP
    }

    static final int WORDS = 27;

    private static final long NO_SYSCALL = -1;
    private static final long SYSCALL_INSTRUCTION_BYTES = 2;
    private static final long RESTART_SYSCALL = 219;
    private static final long ERESTARTSYS = -512;
    private static final long ERESTARTNOINTR = -513;
    private static final long ERESTARTNOHAND = -514;
    private static final long ERESTART_RESTARTBLOCK = -516;

    private final long[] words;

    Registers(long[] words) {
        this.words = words.clone();
    }

    long[] words() {
        return words.clone();
    }

    @SuppressWarnings("EnumOrdinal") // The order is the kernel's layout.
    long get(Name name) {
        return words[name.ordinal()];
    }

    @SuppressWarnings("EnumOrdinal") // The order is the kernel's layout.
    Registers with(Name name, long value) {
        Registers changed = new Registers(words);
        changed.words[name.ordinal()] = value;
        return changed;
    }

    /** What the kernel would resume the thread with: a system call that the stop interrupted is made again. */
    Registers asResumed() {
        Registers resumed = with(Name.ORIG_RAX, NO_SYSCALL);
        long result = get(Name.RAX);
        boolean repeats = result == ERESTARTSYS || result == ERESTARTNOINTR || result == ERESTARTNOHAND;
        if (get(Name.ORIG_RAX) < 0 || !(repeats || result == ERESTART_RESTARTBLOCK)) {
            return resumed;
        }
        return resumed.with(Name.RAX, repeats ? get(Name.ORIG_RAX) : RESTART_SYSCALL)
                .with(Name.RIP, get(Name.RIP) - SYSCALL_INSTRUCTION_BYTES);
    }
}
