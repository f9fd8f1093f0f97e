package dev.ramet.activities.template;

import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.Templates;
import dev.ramet.activities.template.archive.Piped;
import dev.ramet.activities.template.image.Image;
import dev.ramet.activities.template.image.ImageArchive;
import dev.ramet.activities.template.image.ImageName;
import dev.ramet.activities.template.image.Registry;
import dev.ramet.proto.guest.Layer;
import dev.ramet.proto.guest.Profile;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a stage can start from: nothing, a template, or an image. */
final class Bases {
    private static final String TEMPLATE_PREFIX = "ramet:";
    private static final Layer IMAGE_LAYER =
            Layer.newBuilder().setIsOfImage(true).build();

    private final Build build;
    private final BuildTools tools;
    private final Workshop workshop;
    private final Transcript transcript;

    Bases(Build build, BuildTools tools, Workshop workshop, Transcript transcript) {
        this.build = build;
        this.tools = tools;
        this.workshop = workshop;
        this.transcript = transcript;
    }

    StageState named(String name) throws IOException {
        if (name.equals("scratch")) {
            return new StageState(empty());
        }
        if (name.startsWith(TEMPLATE_PREFIX)) {
            return template(name.substring(TEMPLATE_PREFIX.length()));
        }
        ImageName image = ImageName.parse(name);
        try {
            return unpacked(Registry.read(tools.registries(), image, credentialFor(image)));
        } catch (IOException e) {
            throw new IOException("cannot pull %s: %s".formatted(image, e.getMessage()), e);
        }
    }

    StageState archived(String artifactId) throws IOException {
        try {
            return unpacked(ImageArchive.read(artifactId, tools.artifact(build.tenantId(), artifactId)));
        } catch (IOException e) {
            throw new IOException("cannot read the image's archive: " + e.getMessage(), e);
        }
    }

    private StageState template(String name) throws IOException {
        Optional<Templates.Entry> own = tools.catalog().templates().find(build.tenantId(), name);
        if (own.isEmpty()) {
            return StageState.of(workshop.builtIn(name), Profile.getDefaultInstance());
        }
        Map<String, String> env = tools.catalog().snapshots().envOf(own.get().snapshot());
        // The empty step ends the template's start command.
        Snapshot quiet = workshop.sharedStep(workshop.adopt(own.get()), "quiet", _ -> {});
        StageState state =
                StageState.of(quiet, tools.guests().buildOf(workshop.at(quiet)).profile());
        state.env.putAll(env);
        return state;
    }

    private Snapshot empty() throws IOException {
        transcript.say("Preparing an empty disk");
        return workshop.sharedStep(
                workshop.builtIn("base"),
                "empty",
                sandbox -> tools.guests().buildOf(sandbox).emptyRoot());
    }

    private StageState unpacked(Image image) throws IOException {
        Snapshot empty = empty();
        transcript.say("Unpacking the image");
        Snapshot filled = workshop.step(empty, List.of("image", image.identity()), sandbox -> {
            for (int index = 0; index < image.layers().size(); index++) {
                transcript.say(
                        "Layer %d of %d".formatted(index + 1, image.layers().size()));
                try (InputStream layer = Piped.from(image.layers().get(index))) {
                    tools.guests().buildOf(sandbox).layOver("/", IMAGE_LAYER, layer);
                }
            }
        });
        return StageState.of(filled, image);
    }

    private @Nullable String credentialFor(ImageName image) {
        String secretId = build.definition().registrySecretIds().get(image.registry());
        if (secretId == null) {
            return null;
        }
        List<String> hosts = tools.catalog()
                .secrets()
                .find(build.tenantId(), secretId)
                .map(secret -> secret.hosts())
                .orElse(List.of());
        return tools.vault().valueOf(build.tenantId(), new Network.Secret(secretId, hosts));
    }
}
