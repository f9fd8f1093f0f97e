package dev.ramet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadinessTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Ports ports = Ports.choose(0, Optional.empty());
    private Home home;
    private Readiness readiness;

    @BeforeEach
    void startStandInsForTheSupervisors(@TempDir Path temporary) throws Exception {
        home = new Home(temporary);
        home.create();
        home.supervisor().startDetached(List.of("sleep", "600"));
        home.hostSupervisor().startDetached(List.of("sleep", "600"));
        readiness = new Readiness(home, ports, System.out::println);
    }

    @AfterEach
    void stopThem() throws Exception {
        home.supervisor().stop();
        home.hostSupervisor().stop();
    }

    @Test
    void waitsThroughAnswersThatAreNotOk() throws Exception {
        AtomicInteger probes = new AtomicInteger();
        HttpServer api = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral(Ports.HOST), ports.api()), 0);
        api.createContext("/readyz", exchange -> {
            exchange.sendResponseHeaders(probes.incrementAndGet() < 3 ? 503 : 200, -1);
            exchange.close();
        });
        api.start();
        try {
            readiness.await(PATIENCE);

            assertThat(probes).hasValue(3);
            assertThat(Doctor.ports(ports).line()).contains("FAIL", Ports.address(ports.api()), "RAMET_PORT");
        } finally {
            api.stop(0);
        }
    }

    @Test
    void showsTheLogOfTheServiceThatFailed() throws Exception {
        Files.writeString(home.hostd().log().path(), "ancient\n" + "filler\n".repeat(100) + "no cgroups\n");
        Files.writeString(home.directory().resolve("run/hostd.failure"), "exited with status 1");

        assertThatThrownBy(() -> readiness.await(PATIENCE))
                .hasMessageStartingWith("hostd exited with status 1")
                .hasMessageEndingWith("no cgroups")
                .hasMessageNotContaining("ancient");
    }

    @Test
    void noticesADeadSupervisor() throws Exception {
        home.hostSupervisor().stop();

        assertThatThrownBy(() -> readiness.await(PATIENCE)).hasMessageStartingWith("host-supervisor has ended");
    }

    @Test
    void namesTheServiceThatNeverListened() {
        assertThatThrownBy(() -> readiness.await(Duration.ZERO)).hasMessageStartingWith("temporal was not ready");
    }
}
