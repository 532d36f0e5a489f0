package samovar.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/** The secret that a server's contributors share. */
public final class Token {
    /** The bytes by which a server knows a person. */
    static final int PERSON = 16;

    final byte[] secret;

    private Token(Path file) throws IOException {
        secret = SecretFile.read(file, "samovar-contributor-1", "contributor's token");
    }

    /** Reads the file that {@code samovar aggregate serve --token} made. */
    public static Token read(Path file) throws IOException {
        return new Token(file);
    }

    /** Returns the person whom this token's holder calls {@code user}. It differs for each series. */
    byte[] person(byte[] series, String user) {
        try {
            var hash = MessageDigest.getInstance("SHA-256");
            hash.update("samovar aggregate person 1\0".getBytes(UTF_8));
            hash.update(secret);
            hash.update(series);
            return Arrays.copyOf(hash.digest(user.getBytes(UTF_8)), PERSON);
        } catch (NoSuchAlgorithmException cause) {
            throw new IllegalStateException("every Java has SHA-256", cause);
        }
    }
}
