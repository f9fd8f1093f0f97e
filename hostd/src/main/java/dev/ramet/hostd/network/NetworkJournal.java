package dev.ramet.hostd.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.proto.host.NetworkSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Keeps a VM's slot and settings beside its record, for the next hostd. The settings hold secrets, so are sealed. */
final class NetworkJournal {
    private static final String FILE_NAME = "network.json";
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** The digests are of the tables that the slot is sure to have. The settings are AES-GCM, bound to the VM's id. */
    record NetworkRecord(int slot, String guardDigest, String policyDigest, String nonce, String settings) {}

    private final SecretKeySpec key;

    NetworkJournal(String hostToken) {
        byte[] derived = Hashing.hmacSha256(hostToken.getBytes(UTF_8))
                .hashString("ramet network journal 1", UTF_8)
                .asBytes();
        this.key = new SecretKeySpec(derived, "AES");
    }

    void write(Path vmDirectory, int slot, String guardDigest, String policyDigest, NetworkSettings settings)
            throws IOException {
        byte[] nonce = new byte[NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        byte[] sealed = crypt(Cipher.ENCRYPT_MODE, vmDirectory, nonce, settings.toByteArray());
        Base64.Encoder text = Base64.getEncoder();
        RecordFiles.write(
                vmDirectory.resolve(FILE_NAME),
                new NetworkRecord(
                        slot, guardDigest, policyDigest, text.encodeToString(nonce), text.encodeToString(sealed)));
    }

    /** Empty for a VM that was started without a network. */
    Optional<NetworkRecord> read(Path vmDirectory) throws IOException {
        Path file = vmDirectory.resolve(FILE_NAME);
        return Files.exists(file) ? Optional.of(RecordFiles.read(file, NetworkRecord.class)) : Optional.empty();
    }

    /** For a VM that has lost its slot, whose number may go to another. */
    static void erase(Path vmDirectory) throws IOException {
        Files.deleteIfExists(vmDirectory.resolve(FILE_NAME));
    }

    NetworkSettings unseal(Path vmDirectory, NetworkRecord record) throws IOException {
        Base64.Decoder text = Base64.getDecoder();
        return NetworkSettings.parseFrom(
                crypt(Cipher.DECRYPT_MODE, vmDirectory, text.decode(record.nonce()), text.decode(record.settings())));
    }

    private byte[] crypt(int mode, Path vmDirectory, byte[] nonce, byte[] input) throws IOException {
        try {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, nonce));
            cipher.updateAAD(String.valueOf(vmDirectory.getFileName()).getBytes(UTF_8));
            return cipher.doFinal(input);
        } catch (GeneralSecurityException e) {
            throw new IOException("the network settings in " + vmDirectory + " do not fit this host's token", e);
        }
    }
}
