package dev.ramet.proto.trust;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.time.Instant;
import java.util.Date;
import javax.crypto.KDF;
import javax.crypto.spec.HKDFParameterSpec;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.math.ec.custom.sec.SecP256R1Curve;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** One side's P-256 key. Two releases must derive the same one, so this recipe may not change. */
record RoleKey(PrivateKey privateKey, PublicKey publicKey) {
    /** 128 bits more than the curve's order has, so that reducing them leaves no bias that counts. */
    private static final int SEED_BYTES = 48;

    static RoleKey ofApi(String hostToken) {
        return derive(hostToken, "ramet api tls v1");
    }

    static RoleKey ofHostd(String hostToken) {
        return derive(hostToken, "ramet hostd tls v1");
    }

    KeyManager[] keyManagers() {
        try {
            KeyStore store = KeyStore.getInstance("JKS");
            store.load(null, null);
            store.setKeyEntry("own", privateKey, new char[0], new X509Certificate[] {certificate()});
            KeyManagerFactory factory = KeyManagerFactory.getInstance("SunX509");
            factory.init(store, new char[0]);
            return factory.getKeyManagers();
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException("This Java cannot make a TLS identity", e);
        }
    }

    /** TLS wants the key in a certificate. The peer reads nothing else of it. */
    private X509Certificate certificate() throws GeneralSecurityException, OperatorCreationException {
        X500Name name = new X500Name("CN=ramet");
        Date never = Date.from(Instant.parse("9999-12-31T23:59:59Z"));
        return new JcaX509CertificateConverter()
                .getCertificate(new JcaX509v3CertificateBuilder(
                                name, BigInteger.ONE, Date.from(Instant.EPOCH), never, name, publicKey)
                        .build(new JcaContentSignerBuilder("SHA256withECDSA").build(privateKey)));
    }

    private static RoleKey derive(String hostToken, String role) {
        try {
            byte[] seed = KDF.getInstance("HKDF-SHA256")
                    .deriveData(HKDFParameterSpec.ofExtract()
                            .addIKM(hostToken.getBytes(UTF_8))
                            .thenExpand(role.getBytes(UTF_8), SEED_BYTES));
            AlgorithmParameters parameters = AlgorithmParameters.getInstance("EC");
            parameters.init(new ECGenParameterSpec("secp256r1"));
            ECParameterSpec curve = parameters.getParameterSpec(ECParameterSpec.class);
            BigInteger scalar = new BigInteger(1, seed)
                    .mod(curve.getOrder().subtract(BigInteger.ONE))
                    .add(BigInteger.ONE);
            KeyFactory keys = KeyFactory.getInstance("EC");
            return new RoleKey(
                    keys.generatePrivate(new ECPrivateKeySpec(scalar, curve)),
                    keys.generatePublic(new ECPublicKeySpec(multiply(curve.getGenerator(), scalar), curve)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java has no HKDF or no P-256", e);
        }
    }

    /** The JDK has no way from a private key to its public one. */
    private static ECPoint multiply(ECPoint point, BigInteger scalar) {
        var product = new SecP256R1Curve()
                .createPoint(point.getAffineX(), point.getAffineY())
                .multiply(scalar)
                .normalize();
        return new ECPoint(
                product.getAffineXCoord().toBigInteger(),
                product.getAffineYCoord().toBigInteger());
    }
}
