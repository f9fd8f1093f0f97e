package dev.ramet.activities.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;

/**
 * Encrypts and signs with the server's secrets key. Sealed text is {@code v1.} and, in URL-safe base64, a random nonce,
 * the AES-256-GCM ciphertext and its tag.
 */
public final class Sealer {
    public static final int MIN_KEY_BYTES = 32;
    private static final String VERSION = "v1.";
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final SecretKey sealingKey;
    private final byte[] signingKey;

    /** The text is damaged, or was sealed under another key or context. */
    public static final class BrokenSealException extends RuntimeException {
        BrokenSealException() {
            super("A stored secret cannot be decrypted: it is damaged, or the server's secrets key has changed.");
        }
    }

    public Sealer(byte[] key) {
        if (key.length < MIN_KEY_BYTES) {
            throw new IllegalArgumentException("A secrets key needs at least " + MIN_KEY_BYTES + " bytes");
        }
        sealingKey = derive(key, "ramet seal v1", "AES");
        signingKey = derive(key, "ramet sign v1", "Generic").getEncoded();
    }

    /** The context names the row that will hold the result, which then opens in no other. */
    public String seal(byte[] plain, String... context) {
        byte[] nonce = new byte[NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        try {
            byte[] encrypted = cipher(Cipher.ENCRYPT_MODE, nonce, context).doFinal(plain);
            ByteBuffer sealed = ByteBuffer.allocate(NONCE_BYTES + encrypted.length)
                    .put(nonce)
                    .put(encrypted);
            return VERSION + Base64.getUrlEncoder().withoutPadding().encodeToString(sealed.array());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java has no AES-GCM", e);
        }
    }

    public byte[] open(String sealed, String... context) {
        try {
            byte[] bytes = sealed.startsWith(VERSION)
                    ? Base64.getUrlDecoder().decode(sealed.substring(VERSION.length()))
                    : new byte[0];
            if (bytes.length < NONCE_BYTES + TAG_BITS / Byte.SIZE) {
                throw new BrokenSealException();
            }
            return cipher(Cipher.DECRYPT_MODE, Arrays.copyOf(bytes, NONCE_BYTES), context)
                    .doFinal(bytes, NONCE_BYTES, bytes.length - NONCE_BYTES);
        } catch (GeneralSecurityException | IllegalArgumentException _) {
            throw new BrokenSealException();
        }
    }

    /** HMAC-SHA256 in hex. The first part should name the purpose. */
    public String sign(String... parts) {
        return new HmacUtils(HmacAlgorithms.HMAC_SHA_256, signingKey).hmacHex(Ids.digest(parts));
    }

    private Cipher cipher(int mode, byte[] nonce, String... context) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, sealingKey, new GCMParameterSpec(TAG_BITS, nonce));
        cipher.updateAAD(Ids.digest(context).getBytes(UTF_8));
        return cipher;
    }

    private static SecretKey derive(byte[] key, String purpose, String algorithm) {
        try {
            return KDF.getInstance("HKDF-SHA256")
                    .deriveKey(
                            algorithm,
                            HKDFParameterSpec.ofExtract().addIKM(key).thenExpand(purpose.getBytes(UTF_8), 32));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java has no HKDF", e);
        }
    }
}
