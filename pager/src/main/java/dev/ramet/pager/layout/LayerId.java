package dev.ramet.pager.layout;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.UUID;

/** Names a layer wherever it is linked. */
public record LayerId(long value) {
    /** Stands for memory that was never written, which has no file. */
    public static final LayerId ZEROS = new LayerId(0);

    public static final String FILE_SUFFIX = ".layer";

    private static final SecureRandom RANDOM = new SecureRandom();

    public static LayerId random() {
        return new LayerId(RANDOM.nextLong(1, Long.MAX_VALUE));
    }

    /** The same for every load of one build of a template, and never that of a layer which a guest wrote. */
    public static LayerId ofTemplate(byte[] build) {
        UUID digest = UUID.nameUUIDFromBytes(build);
        return new LayerId((digest.getMostSignificantBits() ^ digest.getLeastSignificantBits()) | Long.MIN_VALUE);
    }

    /** A template's layer holds nothing of any tenant's. */
    public boolean isTemplate() {
        return value < 0;
    }

    public String fileName() {
        return HexFormat.of().toHexDigits(value) + FILE_SUFFIX;
    }
}
