package bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.kie.api.conf.EventProcessingOption;
import org.kie.api.runtime.KieSession;
import org.kie.api.time.SessionPseudoClock;

/**
 * Runs rules on events in the order of their field {@code ts}. After each batch it moves the
 * clock to the newest and fires.
 */
final class DroolsEvents implements Trial {
    private record Timed(long time, Object event) {}

    private final int batch;
    private final DroolsRules rules;
    private final Object[] events;
    private final long[] times;

    DroolsEvents(Path folder, int batch) throws Exception {
        this.batch = batch;
        rules = new DroolsRules(folder, EventProcessingOption.STREAM);
        List<Timed> stream = rules.readFacts().stream()
                .map(event -> new Timed((Long) rules.typeOf(event).get(event, "ts"), event))
                .sorted(Comparator.comparingLong(Timed::time))
                .toList();
        events = stream.stream().map(Timed::event).toArray();
        times = stream.stream().mapToLong(Timed::time).toArray();
    }

    @Override
    public Found run() {
        List<Object> results = new ArrayList<>();
        KieSession session = rules.newSession(results);
        fireAt(session, times[0]);
        for (int from = 0; from < events.length; from += batch) {
            int to = Math.min(from + batch, events.length);
            for (int i = from; i < to; i++) {
                session.insert(events[i]);
            }
            fireAt(session, times[to - 1]);
        }
        session.dispose();
        return new Found(results.size(), 0);
    }

    private static void fireAt(KieSession session, long time) {
        SessionPseudoClock clock = session.getSessionClock();
        clock.advanceTime(time - clock.getCurrentTime(), TimeUnit.MILLISECONDS);
        session.fireAllRules();
    }
}
