package dev.ramet.activities.template.dockerfile;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.json.StrictJson;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a Dockerfile's lines into instructions. */
final class InstructionReader {
    private static final Pattern DIRECTIVE =
            Pattern.compile("\\s*+#\\s*+(syntax|escape|check)\\s*+=(.*)", Pattern.CASE_INSENSITIVE);
    private static final Pattern HEREDOC = Pattern.compile("\\d?<<(-?)([\"']?)([^<\\s\"']++)\\2");
    private static final Pattern FLAG = Pattern.compile("--([^=\\s]*+)=?(\\S*+)\\s*+");

    private final List<String> lines;
    private final Syntax syntax;
    private int next;
    private int firstLine = 1;

    InstructionReader(String text) {
        lines = text.replaceFirst("^\uFEFF", "").lines().toList();
        char escape = '\\';
        for (String line : lines) {
            Matcher directive = DIRECTIVE.matcher(line);
            if (!directive.matches()) {
                break;
            }
            if (directive.group(1).equalsIgnoreCase("escape")
                    && directive.group(2).strip().equals("`")) {
                escape = '`';
            }
        }
        syntax = new Syntax(escape);
    }

    Syntax syntax() {
        return syntax;
    }

    /** Where the instruction that was read last begins. */
    int line() {
        return firstLine;
    }

    Optional<Instruction> read() {
        if (!skipBlanksAndComments()) {
            return Optional.empty();
        }
        firstLine = next + 1;
        String[] parts = joinedLine().strip().split("[ \t]+", 2);
        Instruction.Keyword keyword = keyword(parts[0]);
        String rest = parts.length > 1 ? parts[1] : "";
        List<Instruction.Flag> flags = new ArrayList<>();
        Matcher flag = FLAG.matcher(rest);
        while (flag.lookingAt()) {
            if (!keyword.flags.contains(flag.group(1))) {
                throw new IllegalArgumentException(
                        "%s %s is not supported".formatted(keyword, ProblemException.quote("--" + flag.group(1))));
            }
            flags.add(new Instruction.Flag(flag.group(1), flag.group(2)));
            flag.region(flag.end(), rest.length());
        }
        String arguments = rest.substring(flag.regionStart());
        if (arguments.isEmpty()) {
            throw new IllegalArgumentException(keyword + " needs an argument");
        }
        List<String> list = jsonList(arguments);
        boolean takesHeredocs = switch (keyword) {
            case RUN, COPY, ADD -> list == null;
            default -> false;
        };
        return Optional.of(new Instruction(
                firstLine, keyword, flags, arguments, list, takesHeredocs ? heredocs(arguments) : List.of()));
    }

    private boolean skipBlanksAndComments() {
        while (next < lines.size()
                && (lines.get(next).isBlank() || lines.get(next).stripLeading().startsWith("#"))) {
            next++;
        }
        return next < lines.size();
    }

    private String joinedLine() {
        StringBuilder joined = new StringBuilder();
        do {
            String line = lines.get(next++).stripTrailing();
            if (line.charAt(line.length() - 1) != syntax.escape()) {
                return joined.append(line).toString();
            }
            joined.append(line, 0, line.length() - 1);
        } while (skipBlanksAndComments());
        return joined.toString();
    }

    private List<Instruction.Heredoc> heredocs(String arguments) {
        List<Instruction.Heredoc> heredocs = new ArrayList<>();
        String previous = "";
        for (String word : syntax.words(arguments)) {
            boolean isApart = previous.equals("<<") || previous.equals("<<-");
            Matcher marker = HEREDOC.matcher(isApart ? previous + word : word);
            previous = word;
            if (word.equals("<<-") || !marker.matches()) {
                continue;
            }
            Optional<String> content =
                    textUntil(marker.group(3), !marker.group(1).isEmpty());
            // With a blank after it, "<<" may as well be a shift in a sum.
            if (content.isEmpty() && !isApart) {
                throw new IllegalArgumentException(
                        "no line %s ends the here-document".formatted(ProblemException.quote(marker.group(3))));
            }
            content.ifPresent(text -> heredocs.add(new Instruction.Heredoc(marker.group(), marker.group(3), text)));
        }
        return heredocs;
    }

    private Optional<String> textUntil(String end, boolean dropsTabs) {
        StringBuilder text = new StringBuilder();
        for (int at = next; at < lines.size(); at++) {
            String line = dropsTabs ? lines.get(at).replaceFirst("^\t+", "") : lines.get(at);
            if (line.stripTrailing().equals(end)) {
                next = at + 1;
                return Optional.of(text.toString());
            }
            text.append(line).append('\n');
        }
        return Optional.empty();
    }

    private static Instruction.Keyword keyword(String word) {
        return Arrays.stream(Instruction.Keyword.values())
                .filter(keyword -> keyword.name().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException(ProblemException.quote(word) + " is not a supported instruction"));
    }

    /** Null for anything else, which is then a line for the shell, such as {@code [ -f x ]}. */
    private static @Nullable List<String> jsonList(String arguments) {
        if (!arguments.startsWith("[") || !arguments.endsWith("]")) {
            return null;
        }
        try {
            return StrictJson.MAPPER
                    .readerForListOf(String.class)
                    .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readValue(arguments);
        } catch (JsonProcessingException _) {
            return null;
        }
    }
}
