package oracle;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** {@code Main FILE...}: runs the job in each {@code X.job}, and writes {@code X.json}. */
public final class Main {
    public static void main(String[] files) throws Exception {
        System.setOut(new PrintStream(new OutputStream() {
            @Override
            public void write(int octet) {
                Recorder.PRINTED.get().write(octet);
            }
        }, true, StandardCharsets.UTF_8));
        // Drools writes the stack of each failed consequence there; the answer has the error.
        PrintStream errors = System.err;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        List<Callable<Path>> jobs = new ArrayList<>();
        for (String file : files) {
            jobs.add(() -> answer(Path.of(file).toAbsolutePath(), false));
        }
        var pool = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        try {
            // Drools' compilers share a parser, and now and then two of them spoil each other's
            // work. So a refusal counts only if it comes again while nothing else runs.
            for (Future<Path> job : pool.invokeAll(jobs)) {
                if (job.get() != null) {
                    answer(job.get(), true);
                }
            }
        } finally {
            System.setErr(errors);
            pool.shutdown();
        }
    }

    /** Gives the file back if its job is to be tried again, alone. */
    private static Path answer(Path file, boolean alone) throws Exception {
        JsonNode job = Values.JSON.readTree(file.toFile());
        Object answer;
        try (Rules rules = new Rules(job)) {
            answer = new Replay(rules, job).run();
        } catch (Rules.Refused refusal) {
            if (!alone) {
                return file;
            }
            answer = Map.of("refused", refusal.getMessage());
        } catch (ReflectiveOperationException | RuntimeException | LinkageError mistake) {
            answer = Map.of("broken", Replay.describe(mistake));
        }
        // Renamed when whole, so that an interrupted run leaves no half answer in the cache.
        Path draft = Files.createTempFile(file.getParent(), null, null);
        Values.JSON.writeValue(draft.toFile(), answer);
        Path target = file.resolveSibling(file.getFileName().toString().replace(".job", ".json"));
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        return null;
    }
}
