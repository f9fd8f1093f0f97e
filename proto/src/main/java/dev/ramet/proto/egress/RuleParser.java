package dev.ramet.proto.egress;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.net.IDN;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads an {@link EgressRule}. It refuses the forms that programs disagree on, such as 010.1 or 0x7f.1. */
final class RuleParser {
    private static final int MAX_RULE_LENGTH = 300;
    private static final int MAX_NAME_LENGTH = 253;
    private static final int MAX_QUOTED_LENGTH = 80;
    private static final Pattern URL = Pattern.compile("\\w+://(?:[^/?#]*@)?([^/?#]*).*", Pattern.DOTALL);
    private static final Pattern BRACKETED = Pattern.compile("\\[([^\\]]*:[^\\]]*)\\](?::(.*))?");
    private static final Pattern WITH_PORTS = Pattern.compile("([^:]*):([^:]*)");
    private static final Pattern PORTS = Pattern.compile("([0-9]{1,5})(?:-([0-9]{1,5}))?");
    private static final String NUMBER = "(?:0|[1-9][0-9]{0,2})";
    private static final Pattern RANGE = Pattern.compile(
            "(?:(?:[0-9a-fA-F:]*:)?(?:%1$s\\.){3}%1$s|[0-9a-fA-F:]*:[0-9a-fA-F]*)(?:/%1$s)?".formatted(NUMBER));
    private static final Pattern NUMERIC_END = Pattern.compile("(?:.*\\.)?(?:[0-9]+|0x[0-9a-f]*)");
    private static final String LABEL = "[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?";
    private static final Pattern NAME = Pattern.compile("%1$s(?:\\.%1$s)*".formatted(LABEL));
    private static final Pattern DEVIATION = Pattern.compile("[\\u00df\\u1e9e\\u03c2\\u200c\\u200d]");

    private final String text;

    RuleParser(String text) {
        this.text = text;
    }

    EgressRule parse() {
        if (text.length() > MAX_RULE_LENGTH) {
            throw new IllegalArgumentException("an egress rule has at most " + MAX_RULE_LENGTH + " characters");
        }
        Matcher url = URL.matcher(text);
        if (url.matches()) {
            // The rest of a URL may hold a credential, so it is not quoted.
            throw new IllegalArgumentException("an egress rule is not a URL: write " + quoted(url.group(1)));
        }
        Matcher parts = (text.startsWith("[") ? BRACKETED : WITH_PORTS).matcher(text);
        return parts.matches() ? rule(parts.group(1), ports(parts.group(2))) : rule(text, Ports.ALL);
    }

    private EgressRule rule(String target, Ports ports) {
        if (!target.contains(":")
                && !target.contains("/")
                && !RANGE.matcher(target).matches()) {
            return new EgressRule(domain(target), null, ports);
        }
        IPAddress range = range(target);
        return new EgressRule(range.toCanonicalString(), range, ports);
    }

    private Ports ports(@Nullable String ports) {
        if (ports == null) {
            return Ports.ALL;
        }
        Matcher ends = PORTS.matcher(ports);
        if (ends.matches()) {
            int first = Integer.parseInt(ends.group(1));
            int last = ends.group(2) == null ? first : Integer.parseInt(ends.group(2));
            if (Ports.ALL.contains(first) && Ports.ALL.contains(last) && first <= last) {
                return new Ports(first, last);
            }
        }
        throw refusal("a port is 1 to 65535, as in :443 or :8000-8100");
    }

    private IPAddress range(String target) {
        IPAddress range = RANGE.matcher(target).matches() ? new IPAddressString(target).getAddress() : null;
        if (range == null) {
            throw refusal("write a name without a path, or an address as in 203.0.113.0/24 or [2001:db8::/32]:443");
        }
        if (range.isPrefixed() && !range.isPrefixBlock()) {
            throw refusal("it has bits set beyond its prefix; write "
                    + range.toPrefixBlock().toCanonicalString());
        }
        return range.isMultiple() ? range : range.withoutPrefixLength();
    }

    private String domain(String target) {
        if (target.equals("*")) {
            return target;
        }
        String wildcard = target.startsWith("*.") ? "*." : "";
        String name = ascii(target.substring(wildcard.length())).replaceFirst("\\.\\z", "");
        if (name.contains("*")) {
            throw refusal("a wildcard is a whole first label, as in *.example.com");
        }
        if (name.length() > MAX_NAME_LENGTH
                || !NAME.matcher(name).matches()
                || NUMERIC_END.matcher(name).matches()) {
            throw notAName();
        }
        return wildcard + name;
    }

    private String ascii(String name) {
        // The JDK's IDNA 2003 maps these to another domain than today's clients do.
        if (DEVIATION.matcher(name).find()) {
            throw refusal("write this name in its xn-- form");
        }
        try {
            return IDN.toASCII(name).toLowerCase(Locale.ROOT);
        } catch (IllegalArgumentException _) {
            throw notAName();
        }
    }

    private IllegalArgumentException notAName() {
        return refusal("write a name or an address, as in example.com, *.example.com:443 or 203.0.113.0/24");
    }

    private IllegalArgumentException refusal(String advice) {
        return new IllegalArgumentException(quoted(text) + " is not an egress rule: " + advice);
    }

    private static String quoted(String text) {
        String shown = text.length() > MAX_QUOTED_LENGTH ? text.substring(0, MAX_QUOTED_LENGTH) + "..." : text;
        return "'" + shown.replaceAll("\\p{Cntrl}", "?") + "'";
    }
}
