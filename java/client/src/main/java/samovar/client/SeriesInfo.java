package samovar.client;

import java.nio.ByteBuffer;

/** A series, as the enclave showed it. */
public final class SeriesInfo {
    /** Drawn by the enclave, so that a row cannot reach a later series of the same name. */
    final byte[] id = new byte[16];
    private final SeriesDesign design;
    private final double rho;
    private final double samplerDelta;
    private final boolean closed;
    private final long published;
    private final String name;

    SeriesInfo(ByteBuffer in) {
        in.get(id);
        design = SeriesDesign.read(in);
        rho = in.getDouble();
        samplerDelta = in.getDouble();
        closed = in.get() != 0;
        published = in.getLong();
        name = Wire.getName(in);
    }

    public String name() {
        return name;
    }

    public SeriesDesign design() {
        return design;
    }

    /** What it spends on a person, whichever way its budget was given. */
    public double rho() {
        return rho;
    }

    /** The part of delta that stands for the sampler's distance from the ideal. */
    public double samplerDelta() {
        return samplerDelta;
    }

    /** A closed series can be read, and takes no more rows. */
    public boolean isClosed() {
        return closed;
    }

    /** How many periods it has published. */
    public long published() {
        return published;
    }
}
