package samovar.client;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Private running totals, in an enclave that is verified before anything is sent to it.
 *
 * <pre>{@code
 * var policy = EnclavePolicy.fromFile(Path.of("pins.toml"));
 * try (var client = AggregateClient.connect("example.org", 8443, policy)) {
 *     Answer total = client.contribute("steps", Budget.rho(0.5)).add(7250);
 * }
 * }</pre>
 *
 * <p>Threads may share a client, and then take turns. It never reconnects by itself.
 */
public final class AggregateClient implements Closeable {
    /** The most that {@link #contribute(String)} lets a stream spend on each value. */
    public static final Budget DEFAULT_LIMIT = Budget.rho(0.5);

    private final Wire wire;

    private AggregateClient(Wire wire) {
        this.wire = wire;
    }

    /**
     * Verifies the server and connects to it.
     *
     * @throws AttestationException if the policy refuses it, or it is not the private image
     */
    public static AggregateClient connect(String host, int port, EnclavePolicy policy)
            throws IOException {
        return new AggregateClient(new Wire(Connection.open(host, port, policy)));
    }

    /** What was verified about the server. */
    public Evidence evidence() {
        return wire.connection.evidence;
    }

    /**
     * A stream's parameters and its latest total. This spends no privacy.
     *
     * @throws RefusedException if it has fewer values than this process has seen in it
     */
    public StreamInfo read(String name) throws IOException {
        var seen = Counts.snapshot();
        var stream = wire.ask(Wire.putName(Wire.request(Wire.READ, 0), name), StreamInfo::new);
        Counts.check(stream, seen);
        return stream;
    }

    /** Every stream, by name. */
    public List<StreamInfo> list() throws IOException {
        return wire.ask(Wire.request(Wire.LIST, 0), reply -> {
            var streams = new ArrayList<StreamInfo>();
            while (reply.hasRemaining()) {
                streams.add(new StreamInfo(reply));
            }
            return streams;
        });
    }

    /**
     * Reads a stream, and gives the means to add to it.
     *
     * @throws RefusedException if the stream spends more than {@code limit} on each value
     */
    public Contributor contribute(String name, Budget limit) throws IOException {
        return new Contributor(wire, read(name), limit);
    }

    /** The same, under {@link #DEFAULT_LIMIT}. */
    public Contributor contribute(String name) throws IOException {
        return contribute(name, DEFAULT_LIMIT);
    }

    /** Shows the token without which a server that other machines can reach takes no values. */
    public void admit(Token token) throws IOException {
        wire.ask(Wire.request(Wire.ADMIT, 0).put(token.secret), reply -> reply);
    }

    /** Creates a stream. */
    public StreamInfo create(Credential owner, String name, Parameters parameters)
            throws AggregateException {
        var request = Wire.request(Wire.CREATE, 0).put(owner.secret);
        parameters.write(request);
        return wire.change(Wire.putName(request, name), 0, StreamInfo::new);
    }

    /** Closes a stream, which can still be read. */
    public StreamInfo closeStream(Credential owner, StreamInfo stream) throws AggregateException {
        return end(owner, stream, (byte) 0);
    }

    /** Closes a stream and frees its name. Returns it as it last was. */
    public StreamInfo removeStream(Credential owner, StreamInfo stream) throws AggregateException {
        return end(owner, stream, (byte) 1);
    }

    private StreamInfo end(Credential owner, StreamInfo stream, byte remove)
            throws AggregateException {
        var request = Wire.request(Wire.CLOSE, 0).put(owner.secret).put(stream.id).put(remove);
        return wire.change(request, 0, StreamInfo::new);
    }

    @Override
    public void close() {
        wire.connection.close();
    }
}
