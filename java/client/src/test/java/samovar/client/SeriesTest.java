package samovar.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static samovar.client.SeriesDesign.Statistic.COUNT;
import static samovar.client.SeriesDesign.Statistic.MEAN;
import static samovar.client.SeriesDesign.Statistic.SUM;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import samovar.client.RefusedException.Reason;
import samovar.client.Row.Taken;
import samovar.client.SeriesDesign.Every;

class SeriesTest {
    private static final Budget BUDGET = Budget.rho(0.5);
    /** It leaves so little noise that the figures can be compared with the truth. */
    private static final Budget EXACT = Budget.rho(1e10);
    private static final SeriesDesign TWO_EACH = SeriesDesign.counts(Every.MONTH, 2, BUDGET);
    private static final Row ANN = new Row("ann", "");

    private static Server server;
    private static AggregateClient client;
    private static Credential owner;
    private static Token token;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        server = new Server(folder, "--token=contributor.key");
        client = server.connect();
        owner = server.owner();
        token = Token.read(folder.resolve("contributor.key"));
    }

    @AfterAll
    static void stop() {
        server.close();
        client.close();
    }

    private static void assertRefused(Reason reason, Executable request) {
        assertEquals(reason, assertThrows(RefusedException.class, request).reason());
    }

    private static ByteBuffer ann(SeriesInfo series) {
        return ByteBuffer.wrap(token.person(series.id, "ann"));
    }

    @Test
    void eachKeyGetsItsFigures(@TempDir Path folder) throws IOException {
        var design = SeriesDesign.values(Every.MONTH, Set.of(COUNT, MEAN), 0, 10, 1, EXACT)
                .withKeys(List.of("Oslo", "Z\u00fcrich", "Lima"));
        var series = client.createSeries(owner, "visits", design);
        assertEquals(design.keys(), client.series("visits").design().keys());
        var rows = IntStream.range(0, 3000)
                .mapToObj(i -> new Row("user " + i, i % 3 == 0 ? "Oslo" : "Lima", i % 3 * 8))
                .collect(Collectors.toList());
        var taken = new ArrayList<Taken>();
        try (var sent = SentRows.open(folder.resolve("sent"))) {
            assertRefused(
                    Reason.OVER_BUDGET, () -> client.openSeries("visits", BUDGET, token, sent));
            var visits = client.openSeries("visits", EXACT, token, sent);
            var stray = List.of(new Row("ann", "Oslo", 1), new Row("ann", "", 1));
            assertThrows(IllegalArgumentException.class, () -> visits.addAll(stray, taken::add));
            assertEquals(Taken.ADDED, visits.add(new Row("ann", "Pune", 1)));
            assertEquals(Taken.NOT_FINITE, visits.add(new Row("user 0", "Oslo")));
            visits.addAll(rows, taken::add);
        }
        assertEquals(Collections.nCopies(3000, Taken.ADDED), taken);

        var closed = client.closeSeries(owner, series);
        var history = client.history(series);
        assertTrue(closed.isClosed());
        assertEquals(closed.published(), history.size());
        var last = history.get(history.size() - 1);
        assertEquals(1000, last.running("Oslo", COUNT).orElseThrow().value(), 0.1);
        assertEquals(9, last.running("Lima", MEAN).orElseThrow().value(), 0.01);
        assertEquals(0, last.own("Z\u00fcrich", COUNT).orElseThrow().value(), 0.1);
        assertTrue(last.own("Lima", SUM).isEmpty());
    }

    @Test
    void theLargestDesignIsListedUntilItIsRemoved() throws IOException {
        var keys = IntStream.range(0, 256)
                .mapToObj(i -> String.format("%64d", i))
                .collect(Collectors.toList());
        var name = "n".repeat(64);
        var series = client.createSeries(owner, name, TWO_EACH.withKeys(keys));
        assertEquals(keys, series.design().keys());
        assertTrue(client.listSeries().contains(name));
        assertRefused(Reason.NAME_TAKEN, () -> client.createSeries(owner, name, TWO_EACH));
        client.removeSeries(owner, series);
        assertFalse(client.listSeries().contains(name));
        assertRefused(Reason.NO_SUCH_STREAM, () -> client.history(series));
    }

    @Test
    void theFileAloneHoldsAPersonToTheCap(@TempDir Path folder) throws IOException {
        var series = client.createSeries(owner, "capped", TWO_EACH);
        var file = folder.resolve("sent");
        // This stands for a row that the server has forgotten, and then a crash during a write.
        try (var sent = SentRows.open(file)) {
            sent.add(Map.of(ann(series), 1));
        }
        Files.write(file, new byte[] {1, 2, 3}, StandardOpenOption.APPEND);
        var taken = new ArrayList<Taken>();
        try (var sent = SentRows.open(file)) {
            client.openSeries("capped", BUDGET, token, sent).addAll(List.of(ANN, ANN), taken::add);
        }
        assertEquals(List.of(Taken.ADDED, Taken.OVER_THE_CAP), taken);
        try (var sent = SentRows.open(file)) {
            assertEquals(3, sent.count(ann(series)));
        }
    }

    @Test
    void aRefusedRowIsNotCounted(@TempDir Path folder) throws IOException {
        var series = client.createSeries(owner, "ended", TWO_EACH);
        try (var sent = SentRows.open(folder.resolve("sent"))) {
            var ended = client.openSeries("ended", BUDGET, token, sent);
            assertEquals(Taken.ADDED, ended.add(ANN));
            client.closeSeries(owner, series);
            assertRefused(Reason.CLOSED, () -> ended.add(ANN));
            assertEquals(1, sent.count(ann(series)));
        }
    }

    @Test
    void aFileThatIsInUseOrOfAnotherKindIsRefused(@TempDir Path folder) throws IOException {
        var file = folder.resolve("sent");
        var first = SentRows.open(file);
        assertThrows(IOException.class, () -> SentRows.open(file));
        first.close();
        Files.writeString(file, "other");
        assertThrows(IOException.class, () -> SentRows.open(file));
        assertEquals("other", Files.readString(file));
    }

    @Test
    void aPersonIsTheProtocolsHash(@TempDir Path folder) throws IOException {
        var file = Files.writeString(folder.resolve("t"), "samovar-contributor-1:" + "01".repeat(32));
        var person = Token.read(file).person(new byte[16], "Zo\u00eb");
        assertEquals(new BigInteger("5ca11f0db633be5f103b52d417f38d08", 16), new BigInteger(1, person));
    }
}
