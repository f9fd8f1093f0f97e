package dev.ramet.hostd.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.vmm.BootFiles;
import dev.ramet.hostd.vmm.MachineSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The images directory: the kernel, the initramfs, and each template's root file system. */
public record GuestImages(BootFiles bootFiles, List<Recipe> recipes) {
    /** {@code version} covers the root and the warm-up; {@code fingerprint} the kernel and the guest agent too. */
    public record Recipe(
            String name, Path root, String warmScript, int minDiskMib, String version, String fingerprint) {
        String rootImageId() {
            return "root-" + digest(version);
        }
    }

    public static GuestImages read(Path directory) throws IOException {
        BootFiles bootFiles = new BootFiles(directory.resolve("vmlinux"), directory.resolve("initramfs"));
        String boot = digest(bootFiles.kernel()) + digest(bootFiles.initramfs());
        List<Recipe> recipes = new ArrayList<>();
        for (String name : Folders.namesIn(directory.resolve("templates"))) {
            Path template = directory.resolve("templates").resolve(name);
            Path root = template.resolve("root.ext4");
            String version = Files.readString(template.resolve("version")).strip();
            recipes.add(new Recipe(
                    name,
                    root,
                    Files.readString(template.resolve("warm.sh")),
                    Math.toIntExact(Math.ceilDiv(Files.size(root), MachineSize.MIB)),
                    version,
                    digest(version + boot)));
        }
        return new GuestImages(bootFiles, List.copyOf(recipes));
    }

    static String digest(String text) {
        return Hashing.sha256().hashString(text, UTF_8).toString().substring(0, 32);
    }

    private static String digest(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new IOException(file + " is missing; `ramet-server up` builds it");
        }
        return MoreFiles.asByteSource(file).hash(Hashing.sha256()).toString();
    }
}
