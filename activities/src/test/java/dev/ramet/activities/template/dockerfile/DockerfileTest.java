package dev.ramet.activities.template.dockerfile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DockerfileTest {
    private static final String PLAIN = """
            # a comment
            FROM image AS one
            ENV A="é b" \\
            # within
                B=2

            RUN cat <<EOF >file
            # text
            EOF
            """;

    @Test
    void everyWayOfSavingItReadsTheSame() {
        Dockerfile plain = Dockerfile.parse(PLAIN);
        List<Instruction> instructions = plain.stages().getFirst().instructions();

        assertThat(plain.assignments(instructions.getFirst()))
                .containsExactly(new Dockerfile.Assignment("A", "\"é b\""), new Dockerfile.Assignment("B", "2"));
        assertThat(instructions.getLast().line()).isEqualTo(7);
        assertThat(instructions.getLast().heredocs())
                .containsExactly(new Instruction.Heredoc("<<EOF", "EOF", "# text\n"));
        assertThat(Stream.of(
                        "\uFEFF" + PLAIN.replace("\n", "\r\n"),
                        PLAIN.replace("\n", "\r"),
                        PLAIN.replace("ENV ", "\tenv\t")
                                .replace("RUN", "Run")
                                .replace("\\\n", "\\ \t\n")
                                .strip(),
                        PLAIN.replace("# a comment", "# escape=`").replace('\\', '`')))
                .allSatisfy(text -> assertThat(Dockerfile.parse(text).stages()).isEqualTo(plain.stages()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            ONBUILD RUN x               | 'ONBUILD' is not a supported instruction
            RUN --network=none x        | RUN '--network' is not supported
            RUN --mount=type=secret x   | RUN --mount is supported only with type=cache
            RUN                         | RUN needs an argument
            RUN cat <<END               | no line 'END' ends
            COPY one                    | COPY needs a source and a destination
            ADD https://one.test/a /    | a URL is not supported
            ENV A="open                 | a closing " is missing
            ENV A                       | 'A' must be NAME=VALUE
            ENV A=${B%c}                | a variable in braces must be
            SHELL bash -c               | SHELL takes a JSON list
            FROM other AS ONE           | an earlier stage is named 'one'
            FROM a b                    | write FROM IMAGE
            """)
    void aMistakeHasItsLineAndCause(String line, String cause) {
        assertThatThrownBy(() -> Dockerfile.parse("FROM a AS one\n\n" + line))
                .hasMessageStartingWith("Dockerfile, line 3: " + cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"[ -f a ] && [ -f b ]", "echo $(( 1 << 2 ))", "cat <<<word", "echo '<<EOF'"})
    void aShellLineStaysOne(String line) {
        Instruction run = Dockerfile.parse("FROM a\nRUN " + line)
                .stages()
                .getFirst()
                .instructions()
                .getFirst();

        assertThat(run).isEqualTo(new Instruction(2, Instruction.Keyword.RUN, List.of(), line, null, List.of()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            $A/${A}b$UNSET             | a/ab
            '$A'"$A \\$A \\n"\\$A      | $Aa $A \\n$A
            ${EMPTY:-x}${EMPTY-y}.     | x.
            ${A:+x}${EMPTY:+y}${EMPTY+z} | xz
            ${UNSET:-${A}"}"}          | a}
            "it's" $                   | it's $
            """)
    void expandsAsDockerDoes(String word, String expanded) {
        assertThat(new Syntax('\\').expand(word, Map.of("A", "a", "EMPTY", "")::get))
                .isEqualTo(expanded);
    }

    @Test
    void refusesWhatIsPastALimit() {
        assertThatThrownBy(() -> Dockerfile.parse("FROM a\n" + "RUN x\n".repeat(500)))
                .hasMessageContaining("line 501: there may be at most 500");
        assertThatThrownBy(() -> Dockerfile.parse("FROM a\nENV A=" + "${A:-".repeat(10_000)))
                .hasMessageContaining("nested more than 16");
        assertThatThrownBy(() -> Dockerfile.parse("#".repeat(300_000))).hasMessageContaining("at most 262144 bytes");
        assertThatThrownBy(() -> new Syntax('\\').expand("$A".repeat(99), _ -> "x".repeat(9999)))
                .hasMessageContaining("grows to more than");
    }
}
