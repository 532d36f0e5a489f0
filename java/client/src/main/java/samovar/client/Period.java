package samovar.client;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import samovar.client.SeriesDesign.Statistic;

/**
 * The figures of one period that has ended. A figure is absent if the series does not publish it,
 * and a mean also where its count cannot be told from zero. A series without keys has the key "".
 */
public final class Period {
    private static final int STATISTICS = Statistic.values().length;

    private final SeriesDesign design;
    private final Instant start;
    /** For each key, the period's own figures and then the running ones. */
    private final List<Estimate> figures = new ArrayList<>();

    Period(ByteBuffer in, SeriesDesign design) {
        this.design = design;
        start = Instant.ofEpochSecond(in.getLong());
        var lines = in.getInt();
        if (lines != Math.max(1, design.keys().size())) {
            throw new IllegalArgumentException("the period is for other keys");
        }
        while (figures.size() < lines * 2 * STATISTICS) {
            figures.add(new Estimate(in));
        }
    }

    /** When it began, by the clock of the server's host. */
    public Instant start() {
        return start;
    }

    /** Returns a figure of this period alone. */
    public Optional<Estimate> own(String key, Statistic statistic) {
        return figure(2 * design.place(key), statistic);
    }

    /** Returns a figure of all periods up to the end of this one. */
    public Optional<Estimate> running(String key, Statistic statistic) {
        return figure(2 * design.place(key) + 1, statistic);
    }

    private Optional<Estimate> figure(int group, Statistic statistic) {
        return Optional.of(figures.get(group * STATISTICS + statistic.ordinal()))
                .filter(it -> !Double.isNaN(it.value()));
    }
}
