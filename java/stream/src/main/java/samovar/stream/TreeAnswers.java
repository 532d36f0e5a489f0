package samovar.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Locale;

/** The aggregation tree's line protocol, on one thread, with one tree for all clients. */
final class TreeAnswers implements Answers {
    private static final Tree NONE = new Tree(0, 0);

    private final ByteArrayOutputStream text = new ByteArrayOutputStream();
    private Tree tree = NONE;

    @Override
    public void begin(long nanoTime) {
        text.reset();
    }

    @Override
    public void greet() {
        say("READY");
    }

    @Override
    public void line(byte[] bytes, int start, int end) {
        var line = new String(bytes, start, end - start, UTF_8).trim();
        if (line.isEmpty()) {
            return;
        }
        try {
            say(reply(line.split("\\|", -1)));
        } catch (NumberFormatException invalid) {
            say("ERROR|Invalid numeric parameter");
        }
    }

    @Override
    public void tooLong() {
        say("ERROR|Line too long");
    }

    @Override
    public ByteBuffer write() {
        return ByteBuffer.wrap(text.toByteArray());
    }

    private void say(String reply) {
        text.writeBytes((reply + "\n").getBytes(UTF_8));
    }

    private String reply(String... fields) {
        switch (fields[0].toUpperCase(Locale.ROOT) + "/" + fields.length) {
            case "INIT/3":
                tree = new Tree(Integer.parseInt(fields[1]), Double.parseDouble(fields[2]));
                return "OK";
            case "ADD/2":
                return tree.add(Double.parseDouble(fields[1])) ? sum() : "ERROR|No room in the tree";
            case "GET/1":
                return sum();
            case "RESET/1":
                tree = NONE;
                return "OK";
            case "QUIT/1":
                return "BYE";
            default:
                return "ERROR|Unknown command";
        }
    }

    private String sum() {
        return String.format(Locale.ROOT, "SUM|%.12f", tree.sum());
    }
}
