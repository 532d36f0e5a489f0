package samovar.client;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The file that remembers how many rows have been sent for each person.
 *
 * <p>A host can make its server forget, and only a contributor who remembers keeps to the cap then.
 * So keep the file for as long as its series run. It has no users' names, keys or values.
 */
public final class SentRows implements Closeable {
    private static final byte[] HEADER = "samovar sent rows 1\n".getBytes(US_ASCII);
    /** A record is a person and a change in their count. */
    private static final int RECORD = Token.PERSON + Integer.BYTES;
    /** Closing a second channel to a file would release this process's lock on it. */
    private static final Set<Path> OPEN = ConcurrentHashMap.newKeySet();

    private final Path file;
    private final FileChannel channel;
    private final Map<ByteBuffer, Integer> counts = new HashMap<>();
    private long end = HEADER.length;
    private boolean closed;

    private SentRows(Path file) throws IOException {
        this.file = file;
        if (!OPEN.add(file)) {
            throw inUse();
        }
        try {
            channel = FileChannel.open(file, CREATE, READ, WRITE);
        } catch (IOException failure) {
            OPEN.remove(file);
            throw failure;
        }
    }

    /** Opens the file, or makes it, and locks it until it is closed. Threads may share it. */
    public static SentRows open(Path file) throws IOException {
        var sent = new SentRows(Files.exists(file) ? file.toRealPath()
                : file.toAbsolutePath().getParent().toRealPath().resolve(file.getFileName()));
        try {
            sent.load();
            return sent;
        } catch (IOException failure) {
            sent.close();
            throw failure;
        }
    }

    private IOException inUse() {
        return new IOException(file + " is in use; close it there first");
    }

    private void load() throws IOException {
        if (channel.tryLock() == null) {
            throw inUse();
        }
        if (channel.size() == 0) {
            write(ByteBuffer.wrap(HEADER), 0);
            try (var folder = FileChannel.open(file.getParent(), READ)) {
                folder.force(true);
            }
        }
        var in = new BufferedInputStream(Channels.newInputStream(channel));
        if (!Arrays.equals(in.readNBytes(HEADER.length), HEADER)) {
            throw new IOException(file + " holds no counts of sent rows; give another file");
        }
        // A crash can leave part of a record, whose rows were never sent. It is overwritten.
        for (; end + RECORD <= channel.size(); end += RECORD) {
            var person = ByteBuffer.wrap(in.readNBytes(Token.PERSON));
            var change = ByteBuffer.wrap(in.readNBytes(Integer.BYTES)).order(LITTLE_ENDIAN);
            counts.merge(person, change.getInt(), Integer::sum);
        }
    }

    int count(ByteBuffer person) {
        return counts.getOrDefault(person, 0);
    }

    /** Changes these people's counts, and returns once that is on disk. */
    void add(Map<ByteBuffer, Integer> changes) throws IOException {
        if (changes.isEmpty()) {
            return;
        }
        var records = ByteBuffer.allocate(changes.size() * RECORD).order(LITTLE_ENDIAN);
        changes.forEach((person, change) -> records.put(person.array()).putInt(change));
        write(records.flip(), end);
        end += records.limit();
        changes.forEach((person, change) -> counts.merge(person, change, Integer::sum));
    }

    private void write(ByteBuffer bytes, long at) throws IOException {
        try {
            while (bytes.hasRemaining()) {
                channel.write(bytes, at + bytes.position());
            }
            channel.force(true);
        } catch (IOException failure) {
            // The file may now differ from the counts in memory.
            close();
            throw failure;
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            try {
                channel.close();
            } finally {
                OPEN.remove(file);
            }
        }
    }
}
