package samovar.client;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import samovar.client.RefusedException.Reason;
import samovar.client.Row.Taken;

/** Adds rows to the one series whose budget was accepted. It never sends a row twice. */
public final class SeriesContributor {
    /** The most rows in one request. */
    private static final int BATCH = 1024;
    private static final int ROW_BYTES = Token.PERSON + 2 * Integer.BYTES + Double.BYTES;

    private final Wire wire;
    private final SeriesInfo series;
    private final Token token;
    private final SentRows sent;

    SeriesContributor(Wire wire, SeriesInfo series, Budget limit, Token token, SentRows sent)
            throws RefusedException {
        if (!limit.admits(series)) {
            throw new RefusedException(Reason.OVER_BUDGET, "the series " + series.name()
                    + " spends " + series.design().budget() + ", which is above the limit of "
                    + limit + "; ask its owner for a series with a smaller budget");
        }
        this.wire = wire;
        this.series = series;
        this.token = Objects.requireNonNull(token, "token");
        this.sent = Objects.requireNonNull(sent, "sent");
    }

    /** The series as it was shown, with the design that every row is bound to. */
    public SeriesInfo series() {
        return series;
    }

    /** Adds a row to the open period. */
    public Taken add(Row row) throws IOException {
        var taken = new ArrayList<Taken>(1);
        addAll(List.of(row), taken::add);
        return taken.get(0);
    }

    /**
     * Adds rows in batches, and tells {@code each} what became of them, in order. If a batch fails,
     * it has been told of those before it.
     *
     * @throws IllegalArgumentException before anything is sent, if a key is not one of the series'
     */
    public void addAll(List<Row> rows, Consumer<Taken> each) throws IOException {
        var all = List.copyOf(rows);
        all.forEach(row -> series.design().placeToSend(row.key));
        for (var first = 0; first < all.size(); first += BATCH) {
            synchronized (sent) {
                send(all.subList(first, Math.min(first + BATCH, all.size())), each);
            }
        }
    }

    /** Rows are counted on disk before they leave, so one whose outcome is unknown counts too. */
    private void send(List<Row> rows, Consumer<Taken> each) throws IOException {
        var request = Wire.requestWithRoom(Wire.ADD_ROWS, rows.size() * ROW_BYTES).put(series.id);
        var counted = new HashMap<ByteBuffer, Integer>();
        for (var row : rows) {
            var person = person(row);
            request.put(person.array())
                    .putInt(sent.count(person) + counted.getOrDefault(person, 0))
                    .putInt(series.design().placeToSend(row.key))
                    .putDouble(value(row));
            count(row, 1, counted);
        }
        sent.add(counted);

        var notTaken = new HashMap<ByteBuffer, Integer>();
        try {
            var taken = wire.change(request, rows.size(), reply -> read(reply, rows.size()));
            for (var i = 0; i < rows.size(); i++) {
                if (taken.get(i) == Taken.NO_ROOM) {
                    count(rows.get(i), -1, notTaken);
                }
            }
            taken.forEach(each);
        } catch (RefusedException refusal) {
            rows.forEach(row -> count(row, -1, notTaken));
            throw refusal;
        } finally {
            sent.add(notTaken);
        }
    }

    private static List<Taken> read(ByteBuffer reply, int rows) {
        var taken = new ArrayList<Taken>(rows);
        while (taken.size() < rows) {
            taken.add(Taken.values()[reply.get()]);
        }
        return taken;
    }

    private void count(Row row, int change, Map<ByteBuffer, Integer> changes) {
        if (Double.isFinite(value(row))) {
            changes.merge(person(row), change, Integer::sum);
        }
    }

    private ByteBuffer person(Row row) {
        return ByteBuffer.wrap(token.person(series.id, row.user));
    }

    private double value(Row row) {
        return series.design().hasValues() ? row.value : 0;
    }
}
