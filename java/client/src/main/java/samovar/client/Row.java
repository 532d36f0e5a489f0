package samovar.client;

import java.util.Objects;

/** One row for a series. Its key and value are secret, so it does not print them. */
public final class Row {
    /** What became of a row, in the order of the codes on the wire. */
    public enum Taken {
        ADDED,
        NOT_FINITE,
        /** Its person has all the rows that the series allows. */
        OVER_THE_CAP,
        /** The server remembers all the people that it can. */
        NO_ROOM
    }

    final String user;
    final String key;
    final double value;

    /** The key is "" in a series that has none. */
    public Row(String user, String key, double value) {
        this.user = Objects.requireNonNull(user, "user");
        this.key = Objects.requireNonNull(key, "key");
        this.value = value;
    }

    /** A row without a value, for a series that only counts. */
    public Row(String user, String key) {
        this(user, key, Double.NaN);
    }
}
