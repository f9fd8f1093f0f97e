package dev.ramet.activities;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;

/** A failure whose code and message are meant for the user. */
public final class ProblemException extends RuntimeException {
    private static final int MAX_QUOTED_CHARS = 80;

    private final ProblemCode code;
    private final String detail;

    public ProblemException(ProblemCode code, String detail) {
        super(detail);
        this.code = code;
        this.detail = detail;
    }

    public ProblemException(Problem problem) {
        this(problem.code(), problem.detail());
    }

    public static ProblemException invalid(String field, String cause) {
        return new ProblemException(ProblemCode.INVALID_REQUEST, field + ": " + cause);
    }

    /** The user's text, cut to a length that suits a message. */
    public static String quote(String text) {
        return "'" + abridge(text, MAX_QUOTED_CHARS) + "'";
    }

    /** Cuts between characters, and replaces those that no database or encoder would take. */
    public static String abridge(String text, int maxChars) {
        StringBuilder kept = new StringBuilder();
        text.codePoints()
                .limit(maxChars)
                .map(point -> point == 0 || Character.getType(point) == Character.SURROGATE ? 0xFFFD : point)
                .forEach(kept::appendCodePoint);
        return kept.length() < text.length() ? kept + "..." : kept.toString();
    }

    public ProblemCode code() {
        return code;
    }

    public Problem problem() {
        return new Problem(code, detail);
    }
}
