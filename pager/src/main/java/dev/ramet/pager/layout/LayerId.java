package dev.ramet.pager.layout;

import java.security.SecureRandom;
import java.util.HexFormat;

/** Names a layer wherever it is linked. */
public record LayerId(long value) {
    /** Stands for memory that was never written, which has no file. */
    public static final LayerId ZEROS = new LayerId(0);

    public static final String FILE_SUFFIX = ".layer";

    private static final SecureRandom RANDOM = new SecureRandom();

    public static LayerId random() {
        return new LayerId(RANDOM.nextLong(1, Long.MAX_VALUE));
    }

    public String fileName() {
        return HexFormat.of().toHexDigits(value) + FILE_SUFFIX;
    }
}
