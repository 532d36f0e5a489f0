package samovar.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** The file of a credential or a token. */
final class SecretFile {
    /** An editor may have added a byte-order mark, read here as three letters, and white space. */
    private static final String FORM = "(?:\u00ef\u00bb\u00bf)?\\s*%s:(\\p{XDigit}{64})\\s*";
    private static final int LONGEST = 4096;

    private SecretFile() {}

    static byte[] read(Path file, String prefix, String what) throws IOException {
        try (var in = Files.newInputStream(file)) {
            var text = new String(in.readNBytes(LONGEST), ISO_8859_1);
            var match = Pattern.compile(String.format(FORM, prefix)).matcher(text);
            if (!match.matches()) {
                throw new IOException(file + " is no " + what + "; give the file, in ASCII, "
                        + "that begins with " + prefix);
            }
            var secret = new byte[32];
            for (var i = 0; i < secret.length; i++) {
                secret[i] = (byte) Integer.parseInt(match.group(1), 2 * i, 2 * i + 2, 16);
            }
            return secret;
        }
    }
}
