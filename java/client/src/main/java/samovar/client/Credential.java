package samovar.client;

import java.io.IOException;
import java.nio.file.Path;

/** The owner's secret, which creates and closes streams. */
public final class Credential {
    final byte[] secret;

    private Credential(Path file) throws IOException {
        secret = SecretFile.read(file, "samovar-owner-1", "owner's credential");
    }

    /** Reads the file that {@code samovar aggregate serve --owner} made. */
    public static Credential read(Path file) throws IOException {
        return new Credential(file);
    }
}
