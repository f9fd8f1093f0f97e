package dev.ramet.activities.template.dockerfile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A Dockerfile's quotes, escapes and variables. A mistake is an {@code IllegalArgumentException} for the user. */
public record Syntax(char escape) {
    private static final int MAX_DEPTH = 16;
    private static final int MAX_EXPANDED_CHARS = 256 * 1024;
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_]+");
    private static final Pattern OPERATOR = Pattern.compile(":?[-+?]");

    /** Splits at blanks that are neither quoted nor escaped, and keeps the quotes. */
    public List<String> words(String text) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        char quote = 0;
        for (int at = 0; at <= text.length(); at++) {
            char next = at < text.length() ? text.charAt(at) : ' ';
            if (at == text.length() || (quote == 0 && (next == ' ' || next == '\t'))) {
                if (!word.isEmpty()) {
                    words.add(word.toString());
                }
                word.setLength(0);
                continue;
            }
            word.append(next);
            if (next == escape && quote != '\'' && at + 1 < text.length()) {
                word.append(text.charAt(++at));
            } else if (next == quote) {
                quote = 0;
            } else if (quote == 0 && (next == '"' || next == '\'')) {
                quote = next;
            }
        }
        return words;
    }

    /** Removes the quotes, and fills in the variables. An unset one is null. */
    public String expand(String word, Function<String, @Nullable String> variables) {
        return new Expansion(word, variables, true).until((char) 0, 0);
    }

    /** As {@link #expand}, for a here-document, in which quotes are text. */
    public String expandText(String text, Function<String, @Nullable String> variables) {
        return new Syntax('\\').new Expansion(text, variables, false).until((char) 0, 0);
    }

    private final class Expansion {
        private final String text;
        private final Function<String, @Nullable String> variables;
        private final boolean hasQuotes;
        private int at;

        Expansion(String text, Function<String, @Nullable String> variables, boolean hasQuotes) {
            this.text = text;
            this.variables = variables;
            this.hasQuotes = hasQuotes;
        }

        /** Reads through {@code closer}, or to the end if that is zero. */
        String until(char closer, int depth) {
            if (depth > MAX_DEPTH) {
                throw new IllegalArgumentException(
                        "variables and quotes are nested more than %d deep".formatted(MAX_DEPTH));
            }
            StringBuilder result = new StringBuilder();
            while (at < text.length()) {
                char next = text.charAt(at++);
                if (next == closer) {
                    return result.toString();
                }
                result.append(closer == '\'' ? String.valueOf(next) : piece(next, closer, depth));
                if (result.length() > MAX_EXPANDED_CHARS) {
                    throw new IllegalArgumentException(
                            "a word grows to more than %d characters".formatted(MAX_EXPANDED_CHARS));
                }
            }
            if (closer != 0) {
                throw new IllegalArgumentException("a closing %s is missing".formatted(closer));
            }
            return result.toString();
        }

        private String piece(char first, char closer, int depth) {
            boolean isBare = hasQuotes && closer != '"';
            if (first == escape && at < text.length()) {
                char next = text.charAt(at);
                if (isBare || next == '$' || next == escape || next == closer) {
                    return String.valueOf(text.charAt(at++));
                }
            }
            if (isBare && (first == '"' || first == '\'')) {
                return until(first, depth + 1);
            }
            return first == '$' ? variable(depth) : String.valueOf(first);
        }

        private String variable(int depth) {
            if (!text.startsWith("{", at)) {
                String name = take(NAME);
                return name.isEmpty() ? "$" : requireNonNullElse(variables.apply(name), "");
            }
            at++;
            String name = take(NAME);
            String operator = take(OPERATOR);
            String operand = until('}', depth + 1);
            if (name.isEmpty() || (operator.isEmpty() && !operand.isEmpty())) {
                throw new IllegalArgumentException(
                        "a variable in braces must be ${NAME}, or have one of :- :+ :? - + ? after its name");
            }
            String value = variables.apply(name);
            boolean isMissing = value == null || (value.isEmpty() && operator.startsWith(":"));
            if (isMissing && operator.endsWith("?")) {
                throw new IllegalArgumentException(name + " is not set" + (operand.isEmpty() ? "" : ": " + operand));
            }
            if (operator.endsWith("+")) {
                return isMissing ? "" : operand;
            }
            return isMissing ? operand : requireNonNull(value);
        }

        private String take(Pattern pattern) {
            Matcher match = pattern.matcher(text).region(at, text.length());
            if (!match.lookingAt()) {
                return "";
            }
            at = match.end();
            return match.group();
        }
    }
}
