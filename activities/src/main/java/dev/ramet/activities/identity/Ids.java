package dev.ramet.activities.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.binary.Base32;
import org.apache.commons.codec.digest.DigestUtils;

/** Ids and digests. They are stored and derived again later, so no recipe here may change. */
public final class Ids {
    private static final int ID_CHARS = 20;
    private static final Pattern SANDBOX_ID = Pattern.compile("sb[a-z2-7]{20}");
    private static final Pattern LATER_VM_ID = Pattern.compile("(sb[a-z2-7]{20})v([1-9][0-9]{0,8})");
    private static final Pattern SNAPSHOT_ID = Pattern.compile("sn[a-z2-7]{20}");
    private static final Pattern PROCESS_ID = Pattern.compile("pr[a-z2-7]{20}");
    private static final Pattern SECRET_ID = Pattern.compile("se[a-z2-7]{20}");
    private static final Base32 BASE32 = new Base32();
    private static final SecureRandom RANDOM = new SecureRandom();

    private Ids() {}

    /** Random, so that a key used again after its operation was pruned cannot name the old sandboxes. */
    public static String newOperation() {
        return derive("op", newSecret());
    }

    public static String newSigningKey() {
        return derive("sk", newSecret());
    }

    /** 256 random bits, in hex. */
    public static String newSecret() {
        byte[] secret = new byte[32];
        RANDOM.nextBytes(secret);
        return HexFormat.of().formatHex(secret);
    }

    public static String sandbox(String tenantId, String operationId, int index) {
        return derive("sb", tenantId, operationId, Integer.toString(index));
    }

    public static String capture(String tenantId, String operationId) {
        return derive("cp", tenantId, operationId);
    }

    public static String snapshot(String tenantId, String operationId) {
        return derive("sn", tenantId, operationId);
    }

    /** A sandbox's first VM has the sandbox's id. The later ones are numbered from 1. */
    public static String laterVm(String sandboxId, int number) {
        return sandboxId + "v" + number;
    }

    public static String sandboxOfVm(String vmId) {
        Matcher later = LATER_VM_ID.matcher(vmId);
        return later.matches() ? later.group(1) : vmId;
    }

    public static int numberOfVm(String vmId) {
        Matcher later = LATER_VM_ID.matcher(vmId);
        return later.matches() ? Integer.parseInt(later.group(2)) : 0;
    }

    public static String process(String sandboxId, String idempotencyKey) {
        return derive("pr", sandboxId, idempotencyKey);
    }

    public static String upload(String sandboxId, String idempotencyKey) {
        return derive("up", sandboxId, idempotencyKey);
    }

    public static boolean isSandbox(String text) {
        return SANDBOX_ID.matcher(text).matches();
    }

    public static boolean isSnapshot(String text) {
        return SNAPSHOT_ID.matcher(text).matches();
    }

    public static boolean isSecret(String text) {
        return SECRET_ID.matcher(text).matches();
    }

    public static boolean isProcess(String text) {
        return PROCESS_ID.matcher(text).matches();
    }

    /** SHA-256 in hex. Each part is preceded by its length, so that no two lists give the same bytes. */
    public static String digest(String... parts) {
        return HexFormat.of().formatHex(hash(parts));
    }

    /** The prefix, and 20 characters that follow from it and the parts. */
    public static String derive(String prefix, String... parts) {
        return prefix
                + BASE32.encodeToString(hash(prefix, digest(parts)))
                        .substring(0, ID_CHARS)
                        .toLowerCase(Locale.ROOT);
    }

    private static byte[] hash(String... parts) {
        MessageDigest digest = DigestUtils.getSha256Digest();
        for (String part : parts) {
            byte[] bytes = part.getBytes(UTF_8);
            digest.update(
                    ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
            digest.update(bytes);
        }
        return digest.digest();
    }
}
