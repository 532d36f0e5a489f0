package samovar.client;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import samovar.client.RefusedException.Reason;

/** The most values that this process has seen in each stream, which a host cannot take back. */
final class Counts {
    private static final Map<ByteBuffer, Long> SEEN = new ConcurrentHashMap<>();

    private Counts() {}

    /** What has been seen so far. Take it before asking, as other threads may add meanwhile. */
    static Map<ByteBuffer, Long> snapshot() {
        return Map.copyOf(SEEN);
    }

    static void check(StreamInfo stream, Map<ByteBuffer, Long> seen) throws RefusedException {
        long before = seen.getOrDefault(ByteBuffer.wrap(stream.id), 0L);
        var count = stream.answer().count();
        if (count < before) {
            throw new RefusedException(Reason.WENT_BACK, "the stream " + stream.name() + " has "
                    + count + " values, and had " + before + ", so its server has gone back to an "
                    + "older copy and its totals are wrong; ask its operator");
        }
        note(stream, count);
    }

    static void note(StreamInfo stream, long count) {
        SEEN.merge(ByteBuffer.wrap(stream.id), count, Math::max);
    }
}
