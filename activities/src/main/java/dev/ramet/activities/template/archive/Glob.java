package dev.ramet.activities.template.archive;

/** Matches one name. A regular expression could take exponential time on a user's pattern. */
public final class Glob {
    static final int MAX_MATCHES = 1000;

    private Glob() {}

    public static boolean isPattern(String text) {
        return text.chars().anyMatch(each -> "*?[".indexOf(each) >= 0);
    }

    static boolean matches(String pattern, String name) {
        int at = 0;
        int afterStar = -1;
        int starEnd = 0;
        int read = 0;
        while (read < name.length()) {
            int point = name.codePointAt(read);
            int next = at < pattern.length() ? past(pattern, at, point) : -1;
            if (pattern.startsWith("*", at)) {
                afterStar = ++at;
                starEnd = read;
            } else if (next >= 0) {
                at = next;
                read += Character.charCount(point);
            } else if (afterStar >= 0) {
                at = afterStar;
                read = ++starEnd;
            } else {
                return false;
            }
        }
        return pattern.substring(at).chars().allMatch(each -> each == '*');
    }

    /** Where the pattern goes on if its piece at this place matches the character, or else -1. */
    private static int past(String pattern, int at, int point) {
        int end = pattern.startsWith("[", at) ? pattern.indexOf(']', at + 2) : -1;
        if (end < 0) {
            int wanted = pattern.codePointAt(at);
            return wanted == '?' || wanted == point ? at + Character.charCount(wanted) : -1;
        }
        boolean isNegated = pattern.charAt(at + 1) == '^';
        boolean isListed = false;
        int each = at + (isNegated ? 2 : 1);
        while (each < end) {
            int last = each + 2 < end && pattern.charAt(each + 1) == '-' ? each + 2 : each;
            isListed |= pattern.charAt(each) <= point && point <= pattern.charAt(last);
            each = last + 1;
        }
        return isListed != isNegated ? end + 1 : -1;
    }
}
