package samovar.client;

import java.nio.ByteBuffer;

/** A privacy budget: a stream's, a series', or the most that a contributor accepts. */
public final class Budget {
    private static final byte APPROXIMATE = 0;
    private static final byte CONCENTRATED = 1;

    private final byte kind;
    /** Epsilon or rho. */
    private final double loss;
    private final double delta;

    private Budget(byte kind, double loss, double delta) {
        if (!(loss > 0 && Double.isFinite(loss))) {
            throw new IllegalArgumentException("give a finite budget above 0, not " + loss);
        }
        if (kind != CONCENTRATED && !(kind == APPROXIMATE && delta > 0 && delta < 1)) {
            throw new IllegalArgumentException("give a delta between 0 and 1, not " + delta);
        }
        this.kind = kind;
        this.loss = loss;
        this.delta = delta;
    }

    /** Differential privacy with this epsilon and delta. */
    public static Budget epsilonDelta(double epsilon, double delta) {
        return new Budget(APPROXIMATE, epsilon, delta);
    }

    /** Zero-concentrated differential privacy with this rho. */
    public static Budget rho(double rho) {
        return new Budget(CONCENTRATED, rho, 0);
    }

    static Budget read(ByteBuffer in) {
        return new Budget(in.get(), in.getDouble(), in.getDouble());
    }

    void write(ByteBuffer out) {
        out.put(kind).putDouble(loss).putDouble(delta);
    }

    /** Whether a stream spends no more than this. A figure that is NaN never passes. */
    public boolean admits(StreamInfo stream) {
        return admits(stream.parameters().budget(), stream.rho(), stream.samplerDelta());
    }

    /** Whether a series spends no more than this on a person. */
    public boolean admits(SeriesInfo series) {
        return admits(series.design().budget(), series.rho(), series.samplerDelta());
    }

    private boolean admits(Budget spent, double rho, double samplerDelta) {
        if (kind == CONCENTRATED) {
            return rho <= loss;
        }
        return spent.kind == APPROXIMATE && spent.loss <= loss && spent.delta <= delta
                || rho + 2 * Math.sqrt(rho * -Math.log(delta - samplerDelta)) <= loss;
    }

    @Override
    public String toString() {
        return kind == CONCENTRATED ? "rho " + loss : "epsilon " + loss + " and delta " + delta;
    }
}
