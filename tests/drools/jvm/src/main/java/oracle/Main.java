package oracle;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;

/** {@code Main FILE...}: runs the job in each {@code X.job}, and writes {@code X.json}. */
public final class Main {
    public static void main(String[] files) throws Exception {
        System.setOut(new PrintStream(Recorder.PRINTED, true, StandardCharsets.UTF_8));
        // Drools writes the stack of each failed consequence there; the answer has the error.
        PrintStream errors = System.err;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        try {
            // One at a time: two of Drools' compilers in one JVM can spoil it for all later jobs.
            for (String file : files) {
                answer(Path.of(file).toAbsolutePath());
            }
        } finally {
            System.setErr(errors);
        }
    }

    private static void answer(Path file) throws Exception {
        JsonNode job = Values.JSON.readTree(file.toFile());
        Object answer;
        try (Rules rules = new Rules(job)) {
            answer = new Replay(rules, job).run();
        } catch (Rules.Refused refusal) {
            answer = Map.of("refused", refusal.getMessage());
        } catch (ReflectiveOperationException | RuntimeException | LinkageError mistake) {
            answer = Map.of("broken", Replay.describe(mistake));
        }
        // Renamed when whole, so that an interrupted run leaves no half answer in the cache.
        Path draft = Files.createTempFile(file.getParent(), null, null);
        Values.JSON.writeValue(draft.toFile(), answer);
        Path target = file.resolveSibling(file.getFileName().toString().replace(".job", ".json"));
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    }
}
