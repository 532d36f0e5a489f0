package samovar.stream;

import static javax.net.ssl.SSLEngineResult.HandshakeStatus.FINISHED;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NEED_TASK;
import static javax.net.ssl.SSLEngineResult.HandshakeStatus.NEED_WRAP;
import static samovar.stream.Buffers.EMPTY;

import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/** One client. All that one read brings is answered in one write. */
final class Connection {
    private final SocketChannel socket;
    private final SelectionKey key;
    private final SSLEngine tls;
    private final Buffers buffers;
    private final Lines lines;
    private final long opened = System.nanoTime();
    private long active = opened;
    private boolean established;
    /** Whether only its unsent bytes are left to deal with. */
    private boolean ending;
    private ByteBuffer partialRecord = EMPTY;
    /** While there are any, it is not read from. */
    private ByteBuffer unsent = EMPTY;

    Connection(SocketChannel socket, Selector selector, SSLContext context, Buffers buffers)
            throws IOException {
        this.socket = socket;
        this.buffers = buffers;
        lines = new Lines(buffers.replies);
        tls = context.createSSLEngine();
        tls.setUseClientMode(false);
        tls.setEnabledProtocols(new String[] {"TLSv1.3", "TLSv1.2"});
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        key = socket.register(selector, SelectionKey.OP_READ, this);
    }

    /** The bytes that it keeps between its turns. */
    int held() {
        return partialRecord.capacity() + unsent.capacity() + lines.held();
    }

    boolean isOverdue(long now, Options options) {
        return established
                ? options.idleNanos > 0 && now - active > options.idleNanos
                : now - opened > options.handshakeNanos;
    }

    /** Does what its socket is ready for, and returns whether it should stay open. */
    boolean advance() {
        try {
            active = System.nanoTime();
            if (unsent.hasRemaining()) {
                socket.write(unsent);
                unsent = unsent.hasRemaining() ? unsent : EMPTY;
            } else {
                receive();
            }
            key.interestOps(unsent.hasRemaining() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ);
            return !ending || unsent.hasRemaining();
        } catch (IOException failure) {
            return false;
        }
    }

    private void receive() throws IOException {
        var incoming = buffers.incoming.clear().put(partialRecord);
        ending = socket.read(incoming) < 0;
        buffers.outgoing.clear();
        buffers.replies.begin(active);
        var closed = decrypt(incoming.flip());
        partialRecord = Buffers.keep(incoming);
        if (closed) {
            lines.finish();
            ending = true;
        }
        encrypt(buffers.replies.write());
        if (closed) {
            tls.closeOutbound();
            encrypt(EMPTY);
        }
        if (buffers.outgoing.flip().hasRemaining()) {
            socket.write(buffers.outgoing);
            unsent = Buffers.keep(buffers.outgoing);
        }
    }

    /** Answers the lines of each whole record. Returns whether the client closed in good order. */
    private boolean decrypt(ByteBuffer incoming) throws SSLException {
        while (incoming.hasRemaining()) {
            var plain = buffers.plain.clear();
            var result = note(tls.unwrap(incoming, plain));
            lines.accept(plain.array(), plain.position());
            if (result.getStatus() == Status.BUFFER_OVERFLOW) {
                throw new SSLException("a record is too long");
            }
            if (result.getStatus() != Status.OK) {
                return result.getStatus() == Status.CLOSED;
            }
            encrypt(EMPTY);
        }
        return false;
    }

    /** Adds the records for these bytes, and any that TLS itself has to send. */
    private void encrypt(ByteBuffer plain) throws SSLException {
        while (plain.hasRemaining() || tls.getHandshakeStatus() == NEED_WRAP) {
            if (note(tls.wrap(plain, buffers.roomForARecord())).bytesProduced() == 0) {
                return;
            }
        }
    }

    private SSLEngineResult note(SSLEngineResult result) {
        if (!established && result.getHandshakeStatus() == FINISHED) {
            established = true;
            buffers.replies.greet();
        }
        if (result.getHandshakeStatus() == NEED_TASK) {
            for (var task = tls.getDelegatedTask(); task != null; task = tls.getDelegatedTask()) {
                task.run();
            }
        }
        return result;
    }

    /** Sends a last alert if it can, or the notice of a close in good order. */
    void close() {
        try (socket) {
            if (established) {
                tls.closeOutbound();
            }
            if (!unsent.hasRemaining()) {
                buffers.outgoing.clear();
                encrypt(EMPTY);
                socket.write(buffers.outgoing.flip());
            }
        } catch (IOException ignored) {
            // The client has gone.
        }
    }
}
