import dev.ramet.activities.hosts.Discovery;
import java.util.stream.Collectors;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;

/** Makes api's Discovery from api's options, and prints its endpoints for each line that it reads. */
final class PrintHosts {
    public static void main(String[] options) throws ClassNotFoundException {
        Discovery discovery = new SpringApplicationBuilder(Class.forName("dev.ramet.api.kubernetes.KubernetesWiring"))
                .web(WebApplicationType.NONE)
                .run(options)
                .getBean(Discovery.class);
        while (IO.readln() != null) {
            System.err.println(discovery.endpoints().stream()
                    .map(host -> "%s %s%s%s"
                            .formatted(
                                    host.name(),
                                    host.address(),
                                    host.healthy() ? " healthy" : "",
                                    host.cordoned() ? " cordoned" : ""))
                    .sorted()
                    .collect(Collectors.joining(", ", "hosts: ", "")));
        }
    }
}
