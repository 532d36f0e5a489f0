package samovar.stream;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The command line: options of {@code samovar stream serve}, each as {@code --name=value}. */
final class Options {
    final InetSocketAddress address;
    final String work;
    final int threads;
    final int maxConnections;
    final long handshakeNanos;
    /** 0 is no limit. */
    final long idleNanos;
    final Path certificate;
    final Path key;

    private final Map<String, String> given = new HashMap<>();

    /** Bad usage is an {@link IllegalArgumentException}. */
    Options(String... arguments) {
        for (var argument : arguments) {
            var parts = argument.split("=", 2);
            require(parts.length == 2, "write " + argument + " as --name=value");
            given.put(parts[0], parts[1]);
        }
        var host = text("--bind", "127.0.0.1");
        address = new InetSocketAddress(host, (int) number("--port", 8443, 0, 65_535));
        require(!address.isUnresolved(), "give --bind an address of this machine");
        work = text("--work", "full");
        require(work.matches("light|full|tree"), "give --work as light or full, or as tree");
        threads = (int) number("--threads", 1, 1, "tree".equals(work) ? 1 : 256);
        maxConnections = (int) number("--max-connections", 16_384, 1, 1L << 32);
        handshakeNanos = (long) (number("--handshake-timeout", 10, 0, 1L << 32) * 1e9);
        idleNanos = (long) (number("--idle-timeout", 300, 0, 1L << 32) * 1e9);
        certificate = Path.of(text("--cert", "server.crt"));
        key = Path.of(text("--key", "server.key"));
        require(given.isEmpty(), "leave out the unknown options " + given.keySet());
    }

    private String text(String name, String otherwise) {
        var value = given.remove(name);
        return value == null ? otherwise : value;
    }

    private double number(String name, int otherwise, long least, long most) {
        var text = text(name, Integer.toString(otherwise));
        var value = text.matches("[0-9]+(\\.[0-9]+)?") ? Double.parseDouble(text) : -1;
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    "give " + name + " as a number from " + least + " to " + most);
        }
        return value;
    }

    private static void require(boolean condition, String remedy) {
        if (!condition) {
            throw new IllegalArgumentException(remedy);
        }
    }
}
