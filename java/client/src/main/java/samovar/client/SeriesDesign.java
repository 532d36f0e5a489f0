package samovar.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** What is fixed when a series is created. The server checks it then. */
public final class SeriesDesign {
    /** The length of a period, in UTC. A week begins on Monday. In the order of the wire's codes. */
    public enum Every { MINUTE, HOUR, DAY, WEEK, MONTH }

    /** What a series can publish, in the order on the wire. */
    public enum Statistic { COUNT, SUM, MEAN }

    private static final int MOST_KEYS = 256;
    private static final int LONGEST_KEY = 64;
    /** The most bytes that the keys take on the wire. */
    static final int ROOM_FOR_KEYS = MOST_KEYS * (Integer.BYTES + LONGEST_KEY);

    private final Every every;
    private final Set<Statistic> statistics;
    private final double low;
    private final double high;
    private final int maxRows;
    private final Budget budget;
    private final List<String> keys;

    private SeriesDesign(Every every, Set<Statistic> statistics, double low, double high,
            int maxRows, Budget budget, List<String> keys) {
        this.every = Objects.requireNonNull(every, "every");
        this.statistics = Set.copyOf(statistics);
        this.low = low;
        this.high = high;
        this.maxRows = maxRows;
        this.budget = Objects.requireNonNull(budget, "budget");
        this.keys = List.copyOf(keys);
    }

    /** Counts rows. The budget covers up to {@code maxRows} rows of a person, over all periods. */
    public static SeriesDesign counts(Every every, int maxRows, Budget budget) {
        return new SeriesDesign(every, Set.of(Statistic.COUNT), 0, 0, maxRows, budget, List.of());
    }

    /** Publishes these statistics of values, which are clipped to {@code low} and {@code high}. */
    public static SeriesDesign values(Every every, Set<Statistic> statistics, double low,
            double high, int maxRows, Budget budget) {
        var design = new SeriesDesign(every, statistics, low, high, maxRows, budget, List.of());
        if (!design.hasValues()) {
            throw new IllegalArgumentException("ask for a sum or a mean, or else use counts()");
        }
        return design;
    }

    /** Returns the same design with figures for each of these keys. */
    public SeriesDesign withKeys(List<String> names) {
        if (names.size() > MOST_KEYS
                || names.stream().anyMatch(key -> key.getBytes(UTF_8).length > LONGEST_KEY)) {
            throw new IllegalArgumentException(
                    "give up to " + MOST_KEYS + " keys, each of up to " + LONGEST_KEY + " bytes");
        }
        return new SeriesDesign(every, statistics, low, high, maxRows, budget, names);
    }

    static SeriesDesign read(ByteBuffer in) {
        var every = Every.values()[in.get()];
        var statistics = EnumSet.noneOf(Statistic.class);
        for (var statistic : Statistic.values()) {
            if (in.get() != 0) {
                statistics.add(statistic);
            }
        }
        return new SeriesDesign(every, statistics, in.getDouble(), in.getDouble(), in.getInt(),
                Budget.read(in), readKeys(in));
    }

    private static List<String> readKeys(ByteBuffer in) {
        var keys = new ArrayList<String>();
        for (var left = in.getInt(); left > 0; left--) {
            var length = in.getInt();
            keys.add(UTF_8.decode(in.slice().limit(length)).toString());
            in.position(in.position() + length);
        }
        return keys;
    }

    void write(ByteBuffer out) {
        out.put((byte) every.ordinal());
        for (var statistic : Statistic.values()) {
            out.put((byte) (statistics.contains(statistic) ? 1 : 0));
        }
        budget.write(out.putDouble(low).putDouble(high).putInt(maxRows));
        out.putInt(keys.size());
        for (var key : keys) {
            var bytes = key.getBytes(UTF_8);
            out.putInt(bytes.length).put(bytes);
        }
    }

    /** Returns a key's number. A series without keys has only the empty one. */
    int place(String key) {
        var place = keys.isEmpty() && key.isEmpty() ? 0 : keys.indexOf(key);
        if (place < 0) {
            throw new IllegalArgumentException(keys.isEmpty()
                    ? "the series has no keys; give the empty one"
                    : "the series has no such key; give one of " + keys);
        }
        return place;
    }

    /** Holding back a row whose key the series lacks would show the host that key. */
    int placeToSend(String key) {
        return keys.isEmpty() || key.isEmpty() ? place(key) : keys.indexOf(key);
    }

    /** Whether it publishes a sum or a mean, and so uses the rows' values. */
    public boolean hasValues() {
        return statistics.contains(Statistic.SUM) || statistics.contains(Statistic.MEAN);
    }

    public Every every() {
        return every;
    }

    public Set<Statistic> statistics() {
        return statistics;
    }

    /** A smaller value counts as this. */
    public double low() {
        return low;
    }

    /** A larger value counts as this. */
    public double high() {
        return high;
    }

    /** The most rows of one person that the series ever takes. */
    public int maxRows() {
        return maxRows;
    }

    public Budget budget() {
        return budget;
    }

    public List<String> keys() {
        return keys;
    }
}
