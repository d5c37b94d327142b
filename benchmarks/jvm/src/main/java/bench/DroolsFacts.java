package bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.kie.api.conf.EventProcessingOption;
import org.kie.api.runtime.KieSession;

/** Runs rules on plain facts, with a new session for each batch, so that none is ever deleted. */
final class DroolsFacts implements Trial {
    private final int batch;
    private final DroolsRules rules;
    private final List<Object> facts;

    DroolsFacts(Path folder, int batch) throws Exception {
        this.batch = batch;
        rules = new DroolsRules(folder, EventProcessingOption.CLOUD);
        facts = rules.readFacts();
    }

    @Override
    public Found run() {
        List<Object> results = new ArrayList<>();
        for (int from = 0; from < facts.size(); from += batch) {
            KieSession session = rules.newSession(results);
            for (Object fact : facts.subList(from, Math.min(from + batch, facts.size()))) {
                session.insert(fact);
            }
            session.fireAllRules();
            session.dispose();
        }
        return new Found(results.size(), 0);
    }
}
