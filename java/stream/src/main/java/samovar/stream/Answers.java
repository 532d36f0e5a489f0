package samovar.stream;

import java.nio.ByteBuffer;

/** What one thread does with its connections' lines, a batch at a time. */
interface Answers extends Lines.Sink {
    /** Starts a batch, whose lines all come from one connection. */
    void begin(long nanoTime);

    /** The connection's handshake has just ended. */
    void greet();

    /** The replies, which last until the next batch. */
    ByteBuffer write();
}
