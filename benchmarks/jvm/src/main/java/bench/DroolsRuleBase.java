package bench;

import java.nio.file.Path;
import java.util.List;
import org.kie.api.conf.EventProcessingOption;
import org.kie.api.definition.type.FactType;
import org.kie.api.runtime.KieSession;

/**
 * Inserts all facts, fires all rules, and sums a field over the facts of the result's type. If it
 * {@code compiles}, a run starts from the text of the rules.
 */
final class DroolsRuleBase implements Trial {
    private final Path folder;
    private final String result;
    private final String field;
    private final boolean compiles;
    private DroolsRules rules;
    private List<Object> facts;

    DroolsRuleBase(Path folder, String result, String field, boolean compiles) throws Exception {
        this.folder = folder;
        this.result = result;
        this.field = field;
        this.compiles = compiles;
        rules = compiles ? null : new DroolsRules(folder, EventProcessingOption.CLOUD);
    }

    @Override
    public void prepare() throws Exception {
        facts = compiles ? null : rules.readFacts();
    }

    @Override
    public Found run() throws Exception {
        if (compiles) {
            rules = new DroolsRules(folder, EventProcessingOption.CLOUD);
            facts = rules.readFacts();
        }
        KieSession session = rules.newSession();
        facts.forEach(session::insert);
        session.fireAllRules();
        FactType type = rules.typeNamed(result);
        long matches = 0;
        long total = 0;
        for (Object fact : session.getObjects(type.getFactClass()::isInstance)) {
            matches++;
            total += ((Number) type.get(fact, field)).longValue();
        }
        session.dispose();
        return new Found(matches, total);
    }
}
