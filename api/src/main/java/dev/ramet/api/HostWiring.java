package dev.ramet.api;

import com.google.common.net.HostAndPort;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.cluster.Cluster;
import dev.ramet.activities.cluster.ClusterSettings;
import dev.ramet.activities.cluster.Drains;
import dev.ramet.activities.cluster.HostTable;
import dev.ramet.activities.hosts.Discovery;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.hosts.OneHost;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.bucket.BucketSettings;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.hosts.HostsResource;
import dev.ramet.api.rest.RestResources;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds a single machine's host, or a cluster with the jobs that keep it. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(HostWiring.HostOptions.class)
class HostWiring {
    private static final Duration SHORTEST_LEASE = Duration.ofSeconds(3);
    /** It covers a host whose clock runs slow, and the time that it takes to stop its guests. */
    private static final Duration SHORTEST_GRACE = Duration.ofSeconds(1);

    @ConfigurationProperties("ramet")
    record HostOptions(
            @DefaultValue List<String> hosts,
            @DefaultValue("90s") Duration hostLease,
            @DefaultValue("30s") Duration hostLossGrace) {
        HostOptions {
            if (hostLease.compareTo(SHORTEST_LEASE) < 0 || hostLossGrace.compareTo(SHORTEST_GRACE) < 0) {
                throw new IllegalArgumentException(
                        "--ramet.host-lease must be at least 3s, and --ramet.host-loss-grace at least 1s");
            }
            for (String address : hosts) {
                if (!HostAndPort.fromString(address).hasPort()) {
                    throw new IllegalArgumentException("--ramet.hosts takes HOST:PORT,..., not " + address);
                }
            }
        }

        Optional<Discovery> fixedList() {
            List<Discovery.Endpoint> endpoints = hosts.stream()
                    .map(address -> new Discovery.Endpoint(address, null, false, true))
                    .toList();
            return endpoints.isEmpty() ? Optional.empty() : Optional.of(() -> endpoints);
        }
    }

    @Bean
    Hosts hosts(
            Settings settings,
            HostOptions options,
            Optional<Discovery> kubernetes,
            Catalog catalog,
            BucketSettings bucket)
            throws IOException {
        String onlyAddress = settings.hostdAddress();
        if (Stream.of(Optional.ofNullable(onlyAddress), options.fixedList(), kubernetes)
                        .filter(Optional::isPresent)
                        .count()
                != 1) {
            throw new IllegalArgumentException(
                    "Give one of --ramet.hostd-address, --ramet.hosts and --ramet.kubernetes-selector");
        }
        if (onlyAddress != null) {
            return new OneHost(new HostClient(onlyAddress, settings.readHostdToken()));
        }
        String bucketUrl = bucket.address()
                .orElseThrow(() -> new IllegalArgumentException(
                        "A cluster needs --ramet.bucket, through which its hosts share snapshots"))
                .url();
        return new Cluster(
                new HostTable(catalog.database(), InstantSource.system()),
                kubernetes.or(options::fixedList).orElseThrow(),
                new ClusterSettings(
                        options.hostLease(), options.hostLossGrace(), bucketUrl, settings.readHostdToken()));
    }

    @Bean
    UpkeepJob hostLeases(Hosts hosts) {
        return UpkeepJob.onEveryReplica(
                "Renewing the hosts' leases",
                Duration.ofMillis(500),
                hosts instanceof Cluster cluster ? cluster::refresh : () -> {});
    }

    @Bean
    UpkeepJob hostDrains(Hosts hosts, Catalog catalog, TemporalWorker temporal) {
        return new UpkeepJob(
                "Draining hosts",
                Duration.ofMillis(500),
                hosts instanceof Cluster cluster ? new Drains(catalog.vms(), cluster, temporal)::advance : () -> {});
    }

    @Bean
    RestResources hostResources() {
        return new RestResources(Set.of(HostsResource.class));
    }
}
