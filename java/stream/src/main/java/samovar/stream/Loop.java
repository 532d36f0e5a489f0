package samovar.stream;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;

/** A thread that serves its share of the connections. */
final class Loop extends Thread {
    private static final long PATROL_MILLIS = 250;
    /** For the unfinished input and the unsent replies of all threads' connections. */
    private static final long BUDGET = 64L << 20;

    private final Options options;
    private final SSLContext context;
    private final AtomicInteger open;
    private final Selector selector = Selector.open();
    private final Queue<SocketChannel> arrivals = new ConcurrentLinkedQueue<>();
    private final Set<Connection> connections = new HashSet<>();
    private final Buffers buffers;
    private long held;
    private volatile boolean finishing;

    Loop(Options options, SSLContext context, AtomicInteger open) throws IOException {
        this.options = options;
        this.context = context;
        this.open = open;
        buffers = new Buffers(options.work);
    }

    /** Any thread may call this. */
    void adopt(SocketChannel socket) {
        arrivals.add(socket);
        selector.wakeup();
    }

    /** Any thread may call this. */
    void finish() {
        finishing = true;
        selector.wakeup();
    }

    @Override
    public void run() {
        try (selector) {
            var patrolled = System.nanoTime();
            while (!finishing) {
                selector.select(this::serve, PATROL_MILLIS);
                while (!arrivals.isEmpty()) {
                    welcome(arrivals.remove());
                }
                var now = System.nanoTime();
                if (now - patrolled > PATROL_MILLIS * 1_000_000) {
                    patrolled = now;
                    List.copyOf(connections).stream()
                            .filter(connection -> connection.isOverdue(now, options))
                            .forEach(this::drop);
                }
            }
            connections.forEach(Connection::close);
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    private void welcome(SocketChannel socket) throws IOException {
        try {
            connections.add(new Connection(socket, selector, context, buffers));
        } catch (IOException gone) {
            socket.close();
            open.decrementAndGet();
        }
    }

    private void serve(SelectionKey key) {
        // It may have been dropped since it was selected.
        if (!key.isValid()) {
            return;
        }
        var connection = (Connection) key.attachment();
        held -= connection.held();
        var goesOn = connection.advance();
        held += connection.held();
        if (!goesOn) {
            drop(connection);
        }
        while (held > Math.max(BUDGET / options.threads, 4L * Lines.LONGEST)) {
            drop(Collections.max(connections, Comparator.comparingInt(Connection::held)));
        }
    }

    private void drop(Connection connection) {
        held -= connection.held();
        connections.remove(connection);
        connection.close();
        open.decrementAndGet();
    }
}
