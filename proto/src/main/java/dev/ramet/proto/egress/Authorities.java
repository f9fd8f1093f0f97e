package dev.ramet.proto.egress;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.protobuf.ByteString;
import dev.ramet.proto.host.CertificateAuthority;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The authorities that guests trust for their secrets' hosts, and the certificates that those sign. Both carry the key
 * identifiers and usages that OpenSSL's strict mode demands, which is Python's default from 3.13.
 */
public final class Authorities {
    /** A process in a snapshot keeps the authority that it has loaded, so one must outlast any snapshot. */
    private static final Duration AUTHORITY_LIFE = Duration.ofDays(30 * 365);

    private static final Duration LEAF_LIFE = Duration.ofDays(30);
    private static final Duration CLOCK_SKEW = Duration.ofDays(1);
    private static final int MAX_COMMON_NAME_LENGTH = 64;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** A server's key and certificate. */
    public record Leaf(PrivateKey key, X509Certificate certificate) {}

    private Authorities() {}

    /** Makes an authority with a new key. X.509 has room for the first 64 characters of the name. */
    public static CertificateAuthority create(String commonName) {
        try {
            KeyPair keys = newKeys();
            X500Name name = subject(commonName);
            X509v3CertificateBuilder fields = fields(name, keys.getPublic(), name, keys.getPublic(), AUTHORITY_LIFE)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign | KeyUsage.cRLSign));
            String body = Base64.getMimeEncoder(64, new byte[] {'\n'})
                    .encodeToString(sign(fields, keys.getPrivate()).getEncoded());
            return CertificateAuthority.newBuilder()
                    .setCertificatePem("-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----\n")
                    .setPrivateKey(ByteString.copyFrom(keys.getPrivate().getEncoded()))
                    .build();
        } catch (GeneralSecurityException | IOException | OperatorCreationException failure) {
            throw new IllegalStateException("cannot make a certificate authority", failure);
        }
    }

    /** Makes a key, and a certificate for one host name that lasts 30 days. */
    public static Leaf issue(CertificateAuthority authority, String host) throws GeneralSecurityException {
        X509Certificate issuer = (X509Certificate) CertificateFactory.getInstance("X.509")
                .generateCertificate(
                        new ByteArrayInputStream(authority.getCertificatePem().getBytes(US_ASCII)));
        PrivateKey issuerKey = KeyFactory.getInstance("EC")
                .generatePrivate(
                        new PKCS8EncodedKeySpec(authority.getPrivateKey().toByteArray()));
        X500Name issuerName =
                X500Name.getInstance(issuer.getSubjectX500Principal().getEncoded());
        KeyPair keys = newKeys();
        try {
            GeneralNames names = new GeneralNames(new GeneralName(GeneralName.dNSName, host));
            X509v3CertificateBuilder fields = fields(
                            issuerName, issuer.getPublicKey(), subject(host), keys.getPublic(), LEAF_LIFE)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                    .addExtension(
                            Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                    .addExtension(Extension.subjectAlternativeName, false, names);
            return new Leaf(keys.getPrivate(), sign(fields, issuerKey));
        } catch (IOException | OperatorCreationException failure) {
            throw new GeneralSecurityException("cannot sign a certificate for " + host, failure);
        }
    }

    private static X509v3CertificateBuilder fields(
            X500Name issuer, PublicKey issuerKey, X500Name subject, PublicKey key, Duration life)
            throws GeneralSecurityException, IOException {
        Instant now = Instant.now();
        BigInteger serial = new BigInteger(120, RANDOM).setBit(120);
        JcaX509ExtensionUtils identifiers = new JcaX509ExtensionUtils();
        return new JcaX509v3CertificateBuilder(
                        issuer, serial, Date.from(now.minus(CLOCK_SKEW)), Date.from(now.plus(life)), subject, key)
                .addExtension(Extension.subjectKeyIdentifier, false, identifiers.createSubjectKeyIdentifier(key))
                .addExtension(
                        Extension.authorityKeyIdentifier, false, identifiers.createAuthorityKeyIdentifier(issuerKey));
    }

    private static X509Certificate sign(X509v3CertificateBuilder fields, PrivateKey key)
            throws GeneralSecurityException, OperatorCreationException {
        return new JcaX509CertificateConverter()
                .getCertificate(fields.build(new JcaContentSignerBuilder("SHA256withECDSA").build(key)));
    }

    private static X500Name subject(String commonName) {
        return new X500NameBuilder()
                .addRDN(BCStyle.O, "Ramet")
                .addRDN(BCStyle.CN, commonName.substring(0, Math.min(commonName.length(), MAX_COMMON_NAME_LENGTH)))
                .build();
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"), RANDOM);
        return generator.generateKeyPair();
    }
}
