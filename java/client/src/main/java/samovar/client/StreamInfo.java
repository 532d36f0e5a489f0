package samovar.client;

import java.nio.ByteBuffer;

/** A stream, as the enclave showed it. */
public final class StreamInfo {
    /** Drawn by the enclave, so that a value cannot reach a later stream of the same name. */
    final byte[] id = new byte[16];
    private final Parameters parameters;
    private final double rho;
    private final double samplerDelta;
    private final boolean closed;
    private final Answer answer;
    private final String name;

    StreamInfo(ByteBuffer in) {
        in.get(id);
        parameters = Parameters.read(in);
        rho = in.getDouble();
        samplerDelta = in.getDouble();
        closed = in.get() != 0;
        answer = new Answer(in);
        name = Wire.getName(in);
    }

    public String name() {
        return name;
    }

    public Parameters parameters() {
        return parameters;
    }

    /** What its noise spends, whichever way its budget was given. */
    public double rho() {
        return rho;
    }

    /** The part of delta that stands for the sampler's distance from the ideal. */
    public double samplerDelta() {
        return samplerDelta;
    }

    /** A closed stream can be read, and takes no more values. */
    public boolean isClosed() {
        return closed;
    }

    /** Its latest total. */
    public Answer answer() {
        return answer;
    }
}
