package samovar.client;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import samovar.client.RefusedException.Reason;

class DefaultsTest {
    private static final Parameters SMALL = new Parameters(3, 0, 1, Budget.rho(0.5));

    private static void assertRefused(Reason reason, Executable request) {
        assertEquals(reason, assertThrows(RefusedException.class, request).reason());
    }

    @Test
    void addingTakesTheTokenAndASmallBudget(@TempDir Path folder) throws IOException {
        try (var server = new Server(folder, "--bind=0.0.0.0"); var client = server.connect()) {
            client.create(server.owner(), "pay", new Parameters(3, 0, 1, Budget.rho(1e12)));
            assertRefused(Reason.OVER_BUDGET, () -> client.contribute("pay"));
            client.create(server.owner(), "steps", SMALL);
            var steps = client.contribute("steps");
            assertRefused(Reason.NOT_A_CONTRIBUTOR, () -> steps.add(1));
            client.admit(Token.read(folder.resolve("contributor.key")));
            assertEquals(1, steps.add(1).count());
        }
    }

    @Test
    void aStreamThatHasGoneBackIsRefused(@TempDir Path folder) throws IOException {
        var records = folder.resolve("aggregate-data/records/streams");
        var old = folder.resolve("old");
        try (var server = new Server(folder); var client = server.connect()) {
            client.create(server.owner(), "steps", SMALL);
            Files.copy(records, old);
            client.contribute("steps").add(1);
        }
        Files.copy(old, records, REPLACE_EXISTING);
        try (var server = new Server(folder); var client = server.connect()) {
            assertRefused(Reason.WENT_BACK, () -> client.contribute("steps"));
        }
    }
}
