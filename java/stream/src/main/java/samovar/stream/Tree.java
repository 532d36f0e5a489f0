package samovar.stream;

import java.util.Arrays;
import java.util.Random;

/** A running sum with noise for each node of a binary tree, as the enclave's. It is not private. */
final class Tree {
    private final int capacity;
    private final double sigma;
    private final Random random = new Random();
    /** The noise of the block for each bit that is set in the count, and 0 for the others. */
    private final double[] noise = new double[Integer.SIZE];
    private int count;
    private double exact;

    Tree(int capacity, double sigma) {
        this.capacity = capacity;
        this.sigma = sigma;
    }

    /** Returns whether there was room for the value. */
    boolean add(double value) {
        if (count >= capacity) {
            return false;
        }
        count++;
        exact += value;
        var level = Integer.numberOfTrailingZeros(count);
        Arrays.fill(noise, 0, level, 0);
        noise[level] = sigma * random.nextGaussian();
        return true;
    }

    double sum() {
        var sum = exact;
        for (var part : noise) {
            sum += part;
        }
        return sum;
    }
}
