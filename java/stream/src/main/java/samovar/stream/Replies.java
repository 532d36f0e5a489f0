package samovar.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;

/** Works on a batch of lines, and then writes their replies with the time of the whole batch. */
final class Replies implements Answers {
    private static final byte[] CHECKSUM = "ACK|checksum=".getBytes(US_ASCII);
    private static final byte[] SIZE = "|size=".getBytes(US_ASCII);
    private static final byte[] TIME = "|processing_time_ms=".getBytes(US_ASCII);
    private static final byte[] SUCCESS = "|status=SUCCESS\n".getBytes(US_ASCII);
    private static final byte[] ERROR =
            "|status=ERROR: the line is over 1 MiB; send shorter lines\n".getBytes(US_ASCII);
    private static final int LONGEST_REPLY = 128;
    private static final long TOO_LONG = -1;

    private final Analyser analyser;
    private final CRC32 checksum = new CRC32();
    /** For each line, its size in the upper half and its checksum in the lower. */
    private long[] receipts = new long[256];
    private int count;
    private long began;
    private byte[] text = {};

    Replies(Analyser analyser) {
        this.analyser = analyser;
    }

    @Override
    public void begin(long nanoTime) {
        count = 0;
        began = nanoTime;
    }

    @Override
    public void greet() {
        // The client speaks first.
    }

    @Override
    public void line(byte[] bytes, int start, int end) {
        analyser.analyse(bytes, start, end);
        checksum.reset();
        checksum.update(bytes, start, end - start);
        add((long) (end - start) << 32 | checksum.getValue());
    }

    @Override
    public void tooLong() {
        add(TOO_LONG);
    }

    private void add(long receipt) {
        if (count == receipts.length) {
            receipts = Arrays.copyOf(receipts, 2 * count);
        }
        receipts[count] = receipt;
        count++;
    }

    @Override
    public ByteBuffer write() {
        var milliseconds = Math.max(0, System.nanoTime() - began) / 1_000_000;
        if (text.length < count * LONGEST_REPLY) {
            text = new byte[receipts.length * LONGEST_REPLY];
        }
        var at = 0;
        for (var i = 0; i < count; i++) {
            var receipt = Math.max(receipts[i], 0);
            at = put(put(at, CHECKSUM), receipt & 0xffff_ffffL);
            at = put(put(at, SIZE), receipt >>> 32);
            at = put(put(at, TIME), milliseconds);
            at = put(at, receipts[i] == TOO_LONG ? ERROR : SUCCESS);
        }
        return ByteBuffer.wrap(text, 0, at);
    }

    private int put(int at, byte[] bytes) {
        System.arraycopy(bytes, 0, text, at, bytes.length);
        return at + bytes.length;
    }

    private int put(int at, long number) {
        var end = at + 1;
        for (var power = 10L; power <= number; power *= 10) {
            end++;
        }
        var rest = number;
        for (var digit = end - 1; digit >= at; digit--) {
            text[digit] = (byte) ('0' + rest % 10);
            rest /= 10;
        }
        return end;
    }
}
