package samovar.client;

/** A request changed nothing. Of several values, none after the {@link #settled} ones was added. */
public final class RefusedException extends AggregateException {
    private static final long serialVersionUID = 1;

    /** Why. Those up to {@code NOT_A_CONTRIBUTOR} are the server's, in the order of their codes from 1. */
    public enum Reason {
        INVALID,
        NO_SUCH_STREAM,
        NAME_TAKEN,
        NOT_THE_OWNER,
        CLOSED,
        TOO_MANY_STREAMS,
        /** The request may be sent again. */
        BUSY,
        /** The server wants its contributors' token; see {@link AggregateClient#admit}. */
        NOT_A_CONTRIBUTOR,
        /** The stream has fewer values than it was seen to have. */
        WENT_BACK,
        /** The stream spends more than the contributor's limit. */
        OVER_BUDGET,
        NOT_FINITE,
        FULL,
        /** The connection had ended before, so nothing was sent. */
        DISCONNECTED
    }

    private final Reason reason;

    RefusedException(Reason reason, String message) {
        super(message, null);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
