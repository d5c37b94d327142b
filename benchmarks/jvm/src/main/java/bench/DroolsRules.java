package bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.drools.model.codegen.ExecutableModelProject;
import org.kie.api.KieBase;
import org.kie.api.KieServices;
import org.kie.api.conf.EventProcessingOption;
import org.kie.api.conf.KieBaseMutabilityOption;
import org.kie.api.definition.type.FactType;
import org.kie.api.io.ResourceType;
import org.kie.api.runtime.KieSession;
import org.kie.api.runtime.KieSessionConfiguration;
import org.kie.api.runtime.conf.ClockTypeOption;
import org.kie.api.runtime.conf.ThreadSafeOption;
import org.kie.internal.utils.KieHelper;

/**
 * A folder's {@code rules.drl}, compiled to the executable model. The rules declare their own
 * types. Those of a stream add what they find to the global {@code results}.
 */
final class DroolsRules {
    private final Path folder;
    private final KieBase base;
    private final KieSessionConfiguration configuration;

    DroolsRules(Path folder, EventProcessingOption mode) throws IOException {
        this.folder = folder;
        base = new KieHelper()
                .addContent(Files.readString(folder.resolve("rules.drl")), ResourceType.DRL)
                .build(ExecutableModelProject.class, KieBaseMutabilityOption.DISABLED, mode);
        configuration = KieServices.get().newKieSessionConfiguration();
        configuration.setOption(ClockTypeOption.PSEUDO);
        configuration.setOption(ThreadSafeOption.NO);
    }

    KieSession newSession() {
        return base.newKieSession(configuration, null);
    }

    KieSession newSession(List<Object> results) {
        KieSession session = newSession();
        session.setGlobal("results", results);
        return session;
    }

    FactType typeOf(Object fact) {
        return base.getFactType(fact.getClass().getPackageName(), fact.getClass().getSimpleName());
    }

    FactType typeNamed(String name) {
        return base.getKiePackages().stream()
                .flatMap(each -> each.getFactTypes().stream())
                .filter(type -> type.getSimpleName().equals(name))
                .findAny()
                .orElseThrow();
    }

    /** One object for each row of each {@code TYPE.csv}, whose cells are not quoted. */
    List<Object> readFacts() throws IOException, ReflectiveOperationException {
        List<Object> facts = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.csv")) {
            for (Path file : files) {
                String name = file.getFileName().toString().replace(".csv", "");
                read(file, typeNamed(name), facts);
            }
        }
        return facts;
    }

    private static void read(Path file, FactType type, List<Object> facts)
            throws IOException, ReflectiveOperationException {
        try (BufferedReader lines = Files.newBufferedReader(file)) {
            String[] fields = lines.readLine().replace("\"", "").split(",");
            for (String line; (line = lines.readLine()) != null; ) {
                String[] cells = line.split(",");
                Object fact = type.newInstance();
                for (int i = 0; i < fields.length; i++) {
                    type.set(fact, fields[i], parse(cells[i], type.getField(fields[i]).getType()));
                }
                facts.add(fact);
            }
        }
    }

    private static Object parse(String cell, Class<?> type) {
        return switch (type.getSimpleName()) {
            case "int" -> Integer.valueOf(cell);
            case "long" -> Long.valueOf(cell);
            case "double" -> Double.valueOf(cell);
            // Equal keys are then one object, which is hashed once and compared by address.
            case "String" -> cell.intern();
            default -> throw new IllegalArgumentException("cannot read a field of " + type);
        };
    }
}
