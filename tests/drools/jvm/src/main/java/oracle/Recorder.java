package oracle;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.drools.core.definitions.rule.impl.RuleImpl;
import org.drools.core.rule.EntryPointId;
import org.drools.core.rule.Pattern;
import org.kie.api.event.rule.AfterMatchFiredEvent;
import org.kie.api.event.rule.BeforeMatchFiredEvent;
import org.kie.api.event.rule.DefaultAgendaEventListener;
import org.kie.api.event.rule.ObjectDeletedEvent;
import org.kie.api.event.rule.ObjectInsertedEvent;
import org.kie.api.event.rule.ObjectUpdatedEvent;
import org.kie.api.event.rule.RuleRuntimeEventListener;

/** Notes what each firing prints, inserts and updates, and which of those versions go again. */
final class Recorder extends DefaultAgendaEventListener implements RuleRuntimeEventListener {
    /** {@code single}: the rule is one pattern, so the order of its matches is specified. */
    record Firing(String rule, int salience, boolean single, List<String> printed, List<Object> added) {}

    static final ByteArrayOutputStream PRINTED = new ByteArrayOutputStream();

    final List<Firing> firings = new ArrayList<>();
    final List<Object> withdrawn = new ArrayList<>();
    private final Map<Object, Object> versions = new IdentityHashMap<>();
    private Firing current;

    @Override
    public void beforeMatchFired(BeforeMatchFiredEvent event) {
        RuleImpl rule = (RuleImpl) event.getMatch().getRule();
        var conditions = rule.getLhs().getChildren();
        boolean single = conditions.size() == 1 && conditions.get(0) instanceof Pattern pattern
                && (pattern.getSource() == null || pattern.getSource() instanceof EntryPointId);
        current = new Firing(
                rule.getName(), event.getMatch().getSalience(), single, new ArrayList<>(), new ArrayList<>());
        firings.add(current);
        PRINTED.reset();
    }

    @Override
    public void afterMatchFired(AfterMatchFiredEvent event) {
        PRINTED.toString(StandardCharsets.UTF_8).lines().forEach(current.printed()::add);
        current = null;
    }

    @Override
    public void objectInserted(ObjectInsertedEvent event) {
        add(event.getObject());
    }

    @Override
    public void objectUpdated(ObjectUpdatedEvent event) {
        withdraw(event.getOldObject());
        add(event.getObject());
    }

    @Override
    public void objectDeleted(ObjectDeletedEvent event) {
        withdraw(event.getOldObject());
    }

    private void add(Object fact) {
        if (current != null) {
            versions.put(fact, Values.write(fact));
            current.added().add(versions.get(fact));
        }
    }

    private void withdraw(Object fact) {
        if (versions.containsKey(fact)) {
            withdrawn.add(versions.remove(fact));
        }
    }
}
