package dev.ramet.hostd.vmm.firecracker;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A version of Firecracker, and what depends on it. */
public record Release(int major, int minor, int patch, String suffix) {
    private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})\\.(\\d{1,4})(\\S*)");
    private static final Release OLDEST = new Release(1, 16, 1, "");
    private static final Release FIRST_WITH_VSOCK_FIX = new Release(1, 17, 0, "");

    /** A development build comes before the release whose number it has. */
    private static final Comparator<Release> BY_AGE = Comparator.comparingInt(Release::major)
            .thenComparingInt(Release::minor)
            .thenComparingInt(Release::patch)
            .thenComparing(release -> release.suffix().isEmpty());

    static Release parse(String printed) throws IOException {
        Matcher version = VERSION.matcher(printed);
        if (!version.find()) {
            throw new IOException("there is no Firecracker version in: " + printed);
        }
        return new Release(
                Integer.parseInt(version.group(1)),
                Integer.parseInt(version.group(2)),
                Integer.parseInt(version.group(3)),
                version.group(4));
    }

    public String name() {
        return major + "." + minor + "." + patch + suffix;
    }

    void requireSupported(Path program) throws IOException {
        if (BY_AGE.compare(this, OLDEST) < 0) {
            throw new IOException(
                    "%s is Firecracker %s, and Ramet needs %s or later".formatted(program, name(), OLDEST.name()));
        }
    }

    /** Whether a resume with no snapshot since the pause leaves new vsock connections unanswered. */
    boolean losesVsockAfterBarePause() {
        return BY_AGE.compare(this, FIRST_WITH_VSOCK_FIX) < 0;
    }
}
