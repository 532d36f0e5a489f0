package samovar.client;

import java.nio.ByteBuffer;

/** A noisy count, sum or mean. */
public final class Estimate {
    private final double value;
    private final double stdError;

    Estimate(ByteBuffer in) {
        value = in.getDouble();
        stdError = in.getDouble();
    }

    public double value() {
        return value;
    }

    /** The standard deviation of its noise. For a mean it is a first-order estimate. */
    public double stdError() {
        return stdError;
    }

    @Override
    public String toString() {
        return value + " +/- " + stdError;
    }
}
