package samovar.client;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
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
        return wire.ask(Wire.request(Wire.LIST, 0), reply -> Wire.getAll(reply, StreamInfo::new));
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

    /** Creates a series, which has periods and keys and whose budget is for a person. */
    public SeriesInfo createSeries(Credential owner, String name, SeriesDesign design)
            throws AggregateException {
        var request = Wire.requestWithRoom(Wire.CREATE_SERIES, SeriesDesign.ROOM_FOR_KEYS);
        design.write(request.put(owner.secret));
        return wire.change(Wire.putName(request, name), 0, SeriesInfo::new);
    }

    /** Reads a series' design. */
    public SeriesInfo series(String name) throws IOException {
        return wire.ask(Wire.putName(Wire.request(Wire.READ_SERIES, 0), name), SeriesInfo::new);
    }

    /** The names of all series, in order. */
    public List<String> listSeries() throws IOException {
        var request = Wire.request(Wire.LIST_SERIES, 0);
        var names = wire.ask(request, reply -> Wire.getAll(reply, Wire::getName));
        Collections.sort(names);
        return names;
    }

    /**
     * Reads a series, shows the token to the server, and gives the means to add rows.
     *
     * @throws RefusedException if the series spends more than {@code limit} on a person
     */
    public SeriesContributor openSeries(String name, Budget limit, Token token, SentRows sent)
            throws IOException {
        var contributor = new SeriesContributor(wire, series(name), limit, token, sent);
        admit(token);
        return contributor;
    }

    /** All periods that a series has published and still keeps. This spends no privacy. */
    public List<Period> history(SeriesInfo series) throws IOException {
        var all = new ArrayList<Period>();
        var since = Long.MIN_VALUE;
        while (true) {
            var page = wire.ask(Wire.request(Wire.HISTORY, 0).put(series.id).putLong(since),
                    reply -> Wire.getAll(reply, in -> new Period(in, series.design())));
            if (page.isEmpty() || page.get(0).start().getEpochSecond() < since) {
                return all;
            }
            all.addAll(page);
            since = page.get(page.size() - 1).start().getEpochSecond() + 1;
        }
    }

    /** Publishes the open period and ends the series, which can still be read. */
    public SeriesInfo closeSeries(Credential owner, SeriesInfo series) throws AggregateException {
        return end(owner, series, (byte) 0);
    }

    /** Ends a series, forgets its figures and frees its name. */
    public SeriesInfo removeSeries(Credential owner, SeriesInfo series) throws AggregateException {
        return end(owner, series, (byte) 1);
    }

    private SeriesInfo end(Credential owner, SeriesInfo series, byte remove)
            throws AggregateException {
        var request = Wire.request(Wire.CLOSE_SERIES, 0).put(owner.secret).put(series.id);
        return wire.change(request.put(remove), 0, SeriesInfo::new);
    }

    @Override
    public void close() {
        wire.connection.close();
    }
}
