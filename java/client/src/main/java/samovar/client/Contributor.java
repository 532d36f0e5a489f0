package samovar.client;

import java.util.ArrayList;
import java.util.List;
import samovar.client.RefusedException.Reason;

/** Adds values to the one stream whose budget was accepted. It never sends a value twice. */
public final class Contributor {
    /** The most values in one request. */
    static final int BATCH = 4096;

    private final Wire wire;
    private final StreamInfo stream;

    Contributor(Wire wire, StreamInfo stream, Budget limit) throws RefusedException {
        if (!limit.admits(stream)) {
            throw new RefusedException(Reason.OVER_BUDGET, "the stream " + stream.name()
                    + " spends " + stream.parameters().budget() + ", which is above the limit of "
                    + limit + "; ask its owner for a stream with a smaller budget");
        }
        this.wire = wire;
        this.stream = stream;
    }

    /** The stream as it was shown, with the parameters that every value is bound to. */
    public StreamInfo stream() {
        return stream;
    }

    /** Adds a value, clipped to the stream's bounds, and returns the total with it. */
    public Answer add(double value) throws AggregateException {
        var outcome = addAll(value).get(0);
        switch (outcome.status()) {
            case ADDED:
                return outcome.answer();
            case FULL:
                throw new RefusedException(
                        Reason.FULL, "the stream is full; ask its owner for another");
            default:
                throw new RefusedException(Reason.NOT_FINITE, "give a finite value, not " + value);
        }
    }

    /**
     * Adds values in batches, and returns an outcome for each. If a batch fails, the exception
     * holds the outcomes of those before it.
     */
    public List<Outcome> addAll(double... values) throws AggregateException {
        var outcomes = new ArrayList<Outcome>(values.length);
        while (outcomes.size() < values.length) {
            try {
                var count = Math.min(BATCH, values.length - outcomes.size());
                outcomes.addAll(send(values, outcomes.size(), count));
                Counts.note(stream, outcomes.get(outcomes.size() - 1).answer().count());
            } catch (AggregateException failure) {
                failure.cameAfter(outcomes);
                throw failure;
            }
        }
        return outcomes;
    }

    private List<Outcome> send(double[] values, int first, int count) throws AggregateException {
        var request = Wire.request(Wire.ADD, count).put(stream.id);
        for (var i = 0; i < count; i++) {
            request.putDouble(values[first + i]);
        }
        return wire.change(request, count, reply -> {
            var outcomes = new ArrayList<Outcome>(count);
            while (outcomes.size() < count) {
                outcomes.add(new Outcome(reply));
            }
            return outcomes;
        });
    }
}
