package oracle;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.drools.core.impl.RuleBase;
import org.drools.core.rule.TypeDeclaration;
import org.drools.core.time.impl.PseudoClockScheduler;
import org.kie.api.KieServices;
import org.kie.api.definition.type.Role;
import org.kie.api.event.rule.AgendaEventListener;
import org.kie.api.event.rule.RuleRuntimeEventListener;
import org.kie.api.runtime.KieSession;
import org.kie.api.runtime.conf.ClockTypeOption;
import org.kie.api.runtime.rule.EntryPoint;
import org.kie.api.runtime.rule.FactHandle;
import org.kie.api.runtime.rule.Variable;

/**
 * Feeds a job's steps to a session as fyke takes them: an event moves the clock to its end, the
 * clock stops at each timer on the way, and the rules fire after each step. An error ends the run.
 */
final class Replay {
    private static final int FIRING_LIMIT = 5_000;

    private final Rules rules;
    private final JsonNode job;
    private final KieSession session;
    private final PseudoClockScheduler clock;
    private final Recorder recorder = new Recorder();
    private final Map<String, Runnable> retractions = new HashMap<>();

    Replay(Rules rules, JsonNode job) throws ReflectiveOperationException {
        this.rules = rules;
        this.job = job;
        var options = KieServices.get().newKieSessionConfiguration();
        options.setOption(ClockTypeOption.PSEUDO);
        session = rules.base.newKieSession(options, null);
        clock = session.getSessionClock();
        session.addEventListener((AgendaEventListener) recorder);
        session.addEventListener((RuleRuntimeEventListener) recorder);
        for (var global : job.get("globals").properties()) {
            session.setGlobal(global.getKey(), read(global.getValue()));
        }
    }

    Map<String, Object> run() throws ReflectiveOperationException {
        List<Object> steps = new ArrayList<>();
        for (JsonNode step : job.get("steps")) {
            Map<String, Object> seen = new HashMap<>();
            List<Object> rows = new ArrayList<>();
            steps.add(seen);
            try {
                for (JsonNode record : step) {
                    apply(record, rows);
                }
                fire();
            } catch (RuntimeException error) {
                seen.put("error", describe(error));
            }
            seen.put("firings", List.copyOf(recorder.firings));
            seen.put("withdrawn", List.copyOf(recorder.withdrawn));
            seen.put("rows", rows);
            recorder.firings.clear();
            recorder.withdrawn.clear();
            if (seen.containsKey("error")) {
                return Map.of("steps", steps);
            }
        }
        Map<String, List<Object>> memory = new HashMap<>();
        for (Object fact : session.getObjects()) {
            for (Class<?> type = fact.getClass(); type != null; type = type.getSuperclass()) {
                memory.computeIfAbsent(type.getSimpleName(), name -> new ArrayList<>()).add(Values.write(fact));
            }
        }
        return Map.of("steps", steps, "memory", memory);
    }

    private void apply(JsonNode record, List<Object> rows) throws ReflectiveOperationException {
        switch (record.path("@op").asText("+")) {
            case "+" -> insert(record);
            case "-" -> retractions.remove(record.get("@id").asText()).run();
            case "clock" -> advance(record.get("@time").asLong());
            case "query" -> query(record, rows);
            default -> throw new NoSuchMethodException("no such operation: " + record);
        }
    }

    private void insert(JsonNode record) throws ReflectiveOperationException {
        Object fact = read(record);
        TypeDeclaration event = eventType(fact);
        if (event != null && event.getTimestampExtractor() != null) {
            var duration = event.getDurationExtractor();
            advance(event.getTimestampExtractor().getLongValue(null, fact)
                    + (duration == null ? 0 : duration.getLongValue(null, fact)));
        } else if (record.has("@time")) {
            advance(record.get("@time").asLong());
        }
        EntryPoint entry = session.getEntryPoint(record.path("@entry").asText("DEFAULT"));
        FactHandle handle = entry.insert(fact);
        retractions.put(record.path("@id").asText(), () -> entry.delete(handle));
    }

    private void advance(long time) {
        while (clock.getCurrentTime() < time) {
            long rest = time - clock.getCurrentTime();
            long timer = job.get("jumps").asBoolean() ? -1 : clock.getTimeToNextJob();
            clock.advanceTime(timer < 0 ? rest : Math.min(timer, rest), TimeUnit.MILLISECONDS);
            fire();
        }
    }

    private void query(JsonNode record, List<Object> rows) throws ReflectiveOperationException {
        List<Object> arguments = new ArrayList<>();
        for (JsonNode argument : record.get("arguments")) {
            arguments.add(argument.isNull() ? Variable.v : read(argument));
        }
        var results = session.getQueryResults(record.get("name").asText(), arguments.toArray());
        for (var result : results) {
            Map<String, Object> row = new HashMap<>();
            record.get("columns").forEach(name -> row.put(name.asText(), result.get(name.asText())));
            rows.add(Values.write(row));
        }
    }

    private void fire() {
        if (session.fireAllRules(FIRING_LIMIT) == FIRING_LIMIT) {
            recorder.firings.clear();
            recorder.withdrawn.clear();
            throw new IllegalStateException("still firing");
        }
    }

    private TypeDeclaration eventType(Object fact) {
        TypeDeclaration type = ((RuleBase) rules.base).getTypeDeclaration(fact.getClass());
        return type != null && type.getRole() == Role.Type.EVENT ? type : null;
    }

    private Object read(JsonNode value) throws ReflectiveOperationException {
        return Values.read(rules, value, Values.JSON.constructType(Object.class));
    }

    static String describe(Throwable error) {
        return error + (error.getCause() == null ? "" : "\n" + describe(error.getCause()));
    }
}
