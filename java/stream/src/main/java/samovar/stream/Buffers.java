package samovar.stream;

import java.nio.ByteBuffer;

/** What the connections of one thread use in turn, so that an idle one holds no buffer. */
final class Buffers {
    /** More than any TLS record. */
    static final int RECORD = 34 << 10;
    static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    final ByteBuffer incoming = ByteBuffer.allocate(2 * RECORD);
    final ByteBuffer plain = ByteBuffer.allocate(RECORD);
    final Answers replies;
    ByteBuffer outgoing = ByteBuffer.allocate(4 * RECORD);

    Buffers(String work) {
        replies = "tree".equals(work)
                ? new TreeAnswers()
                : new Replies(new Analyser("full".equals(work)));
    }

    /** Returns {@link #outgoing}, with room for another record. */
    ByteBuffer roomForARecord() {
        if (outgoing.remaining() < RECORD) {
            outgoing = ByteBuffer.allocate(2 * outgoing.capacity()).put(outgoing.flip());
        }
        return outgoing;
    }

    /** A copy of what remains in a shared buffer, for a connection to keep. */
    static ByteBuffer keep(ByteBuffer rest) {
        return rest.hasRemaining() ? ByteBuffer.allocate(rest.remaining()).put(rest).flip() : EMPTY;
    }
}
