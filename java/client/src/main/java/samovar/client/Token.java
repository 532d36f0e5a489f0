package samovar.client;

import java.io.IOException;
import java.nio.file.Path;

/** The secret that a server's contributors share. */
public final class Token {
    final byte[] secret;

    private Token(Path file) throws IOException {
        secret = SecretFile.read(file, "samovar-contributor-1", "contributor's token");
    }

    /** Reads the file that {@code samovar aggregate serve --token} made. */
    public static Token read(Path file) throws IOException {
        return new Token(file);
    }
}
