package oracle;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.drools.model.codegen.ExecutableModelProject;
import org.kie.api.KieBase;
import org.kie.api.KieBaseConfiguration;
import org.kie.api.KieServices;
import org.kie.api.builder.KieFileSystem;
import org.kie.api.builder.Message;
import org.kie.api.builder.ReleaseId;
import org.kie.api.conf.EventProcessingOption;
import org.kie.api.runtime.KieContainer;

/** A job's rules and host classes, compiled to the executable model in a loader of their own. */
final class Rules implements AutoCloseable {
    static final class Refused extends Exception {
        Refused(String message) {
            super(message);
        }
    }

    private static final KieServices KIE = KieServices.get();

    final KieBase base;
    private final ReleaseId release = KIE.newReleaseId("oracle", "r" + UUID.randomUUID(), "1");
    private final KieContainer container;
    private final Map<String, String> qualified = new HashMap<>();

    Rules(JsonNode job) throws Refused {
        KieFileSystem files = KIE.newKieFileSystem().generateAndWritePomXML(release);
        files.write("src/main/resources/rules.drl", job.get("rules").asText());
        job.get("java").fields().forEachRemaining(source -> {
            String name = source.getKey();
            files.write("src/main/java/" + name.replace('.', '/') + ".java", source.getValue().asText());
            qualified.put(name.substring(name.lastIndexOf('.') + 1), name);
        });
        try {
            var results = KIE.newKieBuilder(files).buildAll(ExecutableModelProject.class).getResults();
            if (results.hasMessages(Message.Level.ERROR)) {
                throw new Refused(results.getMessages(Message.Level.ERROR).stream()
                        .map(Message::getText).collect(Collectors.joining("\n")));
            }
            container = KIE.newKieContainer(release);
            KieBaseConfiguration options = KIE.newKieBaseConfiguration(null, container.getClassLoader());
            if (job.get("stream").asBoolean()) {
                options.setOption(EventProcessingOption.STREAM);
            }
            base = container.newKieBase(options);
        } catch (RuntimeException refusal) {
            throw new Refused(Replay.describe(refusal));
        }
    }

    /** The host class or declared type with this simple name. */
    Class<?> type(String name) throws ClassNotFoundException {
        if (qualified.containsKey(name)) {
            return container.getClassLoader().loadClass(qualified.get(name));
        }
        for (var each : base.getKiePackages()) {
            var declared = base.getFactType(each.getName(), name);
            if (declared != null) {
                return declared.getFactClass();
            }
        }
        throw new ClassNotFoundException(name);
    }

    @Override
    public void close() {
        container.dispose();
        KIE.getRepository().removeKieModule(release);
    }
}
