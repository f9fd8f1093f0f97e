package dev.ramet.hostd.network.rules;

/** What a slot's policy table tells its guard table, as a packet's mark. Running VMs depend on the numbers. */
public enum Verdict {
    ADMITTED(1),
    PROXIED(2),
    NOT_ALLOWED(3),
    CLOSED_RANGE(4);

    private final int mark;

    Verdict(int mark) {
        this.mark = mark;
    }

    public int mark() {
        return mark;
    }
}
