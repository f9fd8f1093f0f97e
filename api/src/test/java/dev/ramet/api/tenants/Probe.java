package dev.ramet.api.tenants;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;

/** One line of wall.txt: a route, the scope that opens it to a token, and a good request to it. */
record Probe(String method, String template, String scope, String path, String body) {
    static List<Probe> all() throws IOException {
        return linesOf("wall.txt").map(Probe::parse).toList();
    }

    static Stream<String> linesOf(String resource) throws IOException {
        return new ClassPathResource(resource)
                .getContentAsString(UTF_8)
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"));
    }

    private static Probe parse(String line) {
        String[] words = line.split(" +", 4);
        String template = words[2].replaceFirst("\\?.*", "").replaceAll("(\\{\\w+)=[^}]+", "$1");
        return new Probe(
                words[1],
                template,
                words[0],
                words[2].replaceAll("\\{\\w+=([^}]+)}", "$1"),
                words.length > 3 ? words[3] : "");
    }

    @Override
    public String toString() {
        return String.join(" ", method, path, body);
    }

    String route() {
        return method + " " + template;
    }

    /** Whether it names something of the owner's, other than as a filter. */
    boolean namesAnId() {
        return (path.replaceFirst("\\?.*", "") + body).contains("$");
    }

    Reply send(Client client, Map<String, String> ids) {
        return client.send(method, fill(path, ids), fill(body, ids).getBytes(UTF_8));
    }

    static String fill(String text, Map<String, String> ids) {
        return Pattern.compile("[$%]\\w+")
                .matcher(text)
                .replaceAll(name -> requireNonNull(ids.get(name.group()), name.group()));
    }
}
