package bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;

/**
 * Times a trial: {@code Main facts|events FOLDER BATCH}. The folder holds the rules and the data.
 * Prints {@code ready} once they are loaded, then answers each line of standard input with one run
 * and {@code ran NANOSECONDS MATCHES}.
 */
public final class Main {
    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[1]);
        int batch = Integer.parseInt(args[2]);
        Trial trial = switch (args[0]) {
            case "facts" -> new DroolsFacts(folder, batch);
            case "events" -> new DroolsEvents(folder, batch);
            default -> throw new IllegalArgumentException("no trial is named " + args[0]);
        };
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        while (requests.readLine() != null) {
            System.gc(); // so that no run pays for the garbage of the one before
            long start = System.nanoTime();
            long matches = trial.run();
            long nanoseconds = System.nanoTime() - start;
            System.out.println("ran " + nanoseconds + " " + matches);
        }
    }
}
