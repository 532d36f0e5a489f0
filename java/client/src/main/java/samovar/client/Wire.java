package samovar.client;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import samovar.client.RefusedException.Reason;

/** Frames: one request at a time, each sent at most once. */
final class Wire {
    static final byte READ = 1;
    static final byte ADD = 2;
    static final byte LIST = 3;
    static final byte CREATE = 4;
    static final byte CLOSE = 5;
    static final byte ADMIT = 6;
    static final byte READ_SERIES = 16;
    static final byte ADD_ROWS = 17;
    static final byte LIST_SERIES = 18;
    static final byte CREATE_SERIES = 19;
    static final byte CLOSE_SERIES = 20;
    static final byte HISTORY = 21;

    private static final byte[] GREETING = "samovar aggregate 1".getBytes(US_ASCII);
    private static final int LONGEST_REPLY = 256 << 10;
    /** Room for all of any request but its values, rows or keys. */
    private static final int HEAD = 256;

    final Connection connection;

    /** Takes the connection over, and sends nothing unless the private image greets it. */
    Wire(Connection connection) throws IOException {
        this.connection = connection;
        try {
            // The legacy image's READY reads as another length.
            if (length() != GREETING.length
                    || !Arrays.equals(connection.read(GREETING.length), GREETING)) {
                throw new AttestationException("image", "it is not the private aggregation image, "
                        + "and may be the legacy one, which is not private; serve without --legacy");
            }
        } catch (IOException failure) {
            connection.close();
            throw failure;
        }
    }

    static ByteBuffer request(byte kind, int values) {
        return requestWithRoom(kind, values * Double.BYTES);
    }

    static ByteBuffer requestWithRoom(byte kind, int bytes) {
        return ByteBuffer.allocate(HEAD + bytes).order(LITTLE_ENDIAN).putInt(0).put(kind);
    }

    static ByteBuffer putName(ByteBuffer request, String name) {
        if (!name.matches("[A-Za-z0-9._-]{1,64}")) {
            throw new IllegalArgumentException(
                    "give a name as 1 to 64 ASCII letters, digits, '-', '_' and '.'");
        }
        return request.put((byte) name.length()).put(name.getBytes(US_ASCII));
    }

    static String getName(ByteBuffer reply) {
        var letters = new byte[Byte.toUnsignedInt(reply.get())];
        reply.get(letters);
        return new String(letters, US_ASCII);
    }

    /** Reads as many parts as the reply holds. */
    static <T> List<T> getAll(ByteBuffer reply, Function<ByteBuffer, T> parse) {
        var all = new ArrayList<T>();
        while (reply.hasRemaining()) {
            all.add(parse.apply(reply));
        }
        return all;
    }

    /** For a request that changes nothing. After any failure but a refusal, it is closed. */
    synchronized <T> T ask(ByteBuffer request, Function<ByteBuffer, T> parse) throws IOException {
        if (connection.isClosed()) {
            throw new RefusedException(
                    Reason.DISCONNECTED, "the connection has ended; connect again");
        }
        try {
            request.putInt(0, request.position() - Integer.BYTES);
            connection.write(Arrays.copyOf(request.array(), request.position()));
            return reply(parse);
        } catch (RefusedException refusal) {
            throw refusal;
        } catch (IOException failure) {
            // A late reply would be taken for the next request's.
            connection.close();
            throw failure;
        }
    }

    /** For a request that changes something, and holds this many values. */
    <T> T change(ByteBuffer request, int values, Function<ByteBuffer, T> parse)
            throws AggregateException {
        try {
            return ask(request, parse);
        } catch (RefusedException refusal) {
            throw refusal;
        } catch (IOException failure) {
            throw new UnknownOutcomeException(values, failure);
        }
    }

    private int length() throws IOException {
        return ByteBuffer.wrap(connection.read(Integer.BYTES)).order(LITTLE_ENDIAN).getInt();
    }

    private <T> T reply(Function<ByteBuffer, T> parse) throws IOException {
        var length = length();
        if (length < 1 || length > LONGEST_REPLY) {
            throw malformed();
        }
        var reply = ByteBuffer.wrap(connection.read(length)).order(LITTLE_ENDIAN);
        var status = Byte.toUnsignedInt(reply.get());
        if (status > Reason.NOT_A_CONTRIBUTOR.ordinal() + 1) {
            throw malformed();
        }
        if (status != 0) {
            throw new RefusedException(Reason.values()[status - 1], UTF_8.decode(reply).toString());
        }
        try {
            var parsed = parse.apply(reply);
            if (reply.hasRemaining()) {
                throw malformed();
            }
            return parsed;
        } catch (BufferUnderflowException | IndexOutOfBoundsException
                | IllegalArgumentException | DateTimeException cause) {
            throw new IOException(malformed().getMessage(), cause);
        }
    }

    private static IOException malformed() {
        return new ProtocolException("a reply is malformed; use the client of the server's release");
    }
}
