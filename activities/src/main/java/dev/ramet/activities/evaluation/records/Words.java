package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.ProblemException;
import java.util.List;
import java.util.Locale;

/** The enums' words in JSON and in the catalog. */
public final class Words {
    private Words() {}

    public static String of(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    public static <E extends Enum<E>> E parse(String field, String word, Class<E> type) {
        List<E> values = List.of(type.getEnumConstants());
        return values.stream()
                .filter(value -> of(value).equals(word))
                .findFirst()
                .orElseThrow(() -> ProblemException.invalid(
                        field,
                        "must be one of %s, not %s"
                                .formatted(values.stream().map(Words::of).toList(), ProblemException.quote(word))));
    }
}
