package dev.ramet.activities.catalog;

import java.util.List;

/** What a sandbox may reach: the public internet if it is open, and otherwise what its canonical rules allow. */
public record Egress(boolean open, List<String> allow) {
    public static final Egress OPEN = new Egress(true, List.of());

    public static Egress allowing(List<String> rules) {
        return new Egress(false, rules);
    }
}
