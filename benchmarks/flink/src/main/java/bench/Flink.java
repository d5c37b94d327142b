package bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.util.Collector;

/**
 * Times {@code fraud} on a cluster in this JVM: {@code Flink PAYMENTS.csv}. Prints {@code ready},
 * then answers each line of standard input, {@code join} or {@code cep}, with one run and
 * {@code ran NANOSECONDS MATCHES 0}. A run lasts from its first event to its last match.
 */
public final class Flink {
    private static final Duration WINDOW = Duration.ofMinutes(10);
    private static final int EVENTS_TO_A_WATERMARK = 10_000;

    private static Payment[] payments;
    private static volatile long began, ended, matches;

    /** Flink has a quick serializer for a class of this form, and none for a private one. */
    public static final class Payment {
        public long time;
        public String card;
        public double amount;
    }

    public static void main(String[] args) throws Exception {
        try (var lines = Files.lines(Path.of(args[0]))) {
            payments = lines.skip(1).map(Flink::paymentIn).toArray(Payment[]::new);
        }
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String form; (form = requests.readLine()) != null; ) {
            StreamExecutionEnvironment job = newJob();
            DataStream<Payment> all = job.addSource(new Replay());
            (form.equals("join") ? join(all) : cep(all)).map(new Count()).sinkTo(new DiscardingSink<>());
            System.gc(); // so that no run pays for the garbage of the one before
            job.execute();
            System.out.println("ran " + (ended - began) + " " + matches + " 0");
        }
    }

    private static Payment paymentIn(String line) {
        String[] cells = line.split(",");
        Payment payment = new Payment();
        payment.card = cells[0].intern();
        payment.amount = Double.parseDouble(cells[1]);
        payment.time = Long.parseLong(cells[2]);
        return payment;
    }

    private static StreamExecutionEnvironment newJob() {
        Configuration settings = new Configuration();
        for (String key : List.of("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
            settings.setString(key, "127.0.0.1");
        }
        settings.setString("pipeline.object-reuse", "true");
        settings.setString("pipeline.generic-types", "false");
        return StreamExecutionEnvironment.createLocalEnvironment(1, settings);
    }

    private static DataStream<Payment> join(DataStream<Payment> all) {
        return all.filter(each -> each.amount < 2)
                .keyBy(each -> each.card)
                .intervalJoin(all.filter(each -> each.amount > 500).keyBy(each -> each.card))
                .between(Duration.ofMillis(1), WINDOW)
                .process(new ProcessJoinFunction<Payment, Payment, Payment>() {
                    @Override
                    public void processElement(
                            Payment tiny, Payment large, Context context, Collector<Payment> out) {
                        out.collect(large);
                    }
                });
    }

    /** The filter keeps four events in five from the automaton. Its bound is exclusive. */
    private static DataStream<Payment> cep(DataStream<Payment> all) {
        Pattern<Payment, ?> pattern = Pattern.<Payment>begin("tiny")
                .where(SimpleCondition.of(each -> each.amount < 2))
                .followedByAny("large")
                .where(SimpleCondition.of(each -> each.amount > 500))
                .within(WINDOW.plusMillis(1));
        DataStream<Payment> odd = all.filter(each -> each.amount < 2 || each.amount > 500);
        return CEP.pattern(odd.keyBy(each -> each.card), pattern)
                .process(new PatternProcessFunction<Payment, Payment>() {
                    @Override
                    public void processMatch(
                            Map<String, List<Payment>> match, Context context, Collector<Payment> out) {
                        out.collect(match.get("large").get(0));
                    }
                });
    }

    private static final class Replay implements SourceFunction<Payment> {
        @Override
        public void run(SourceContext<Payment> context) {
            began = System.nanoTime();
            for (int at = 0; at < payments.length; at++) {
                context.collectWithTimestamp(payments[at], payments[at].time);
                if (at % EVENTS_TO_A_WATERMARK == 0) {
                    context.emitWatermark(new Watermark(payments[at].time));
                }
            }
        }

        @Override
        public void cancel() {}
    }

    private static final class Count extends RichMapFunction<Payment, Payment> {
        private long count;

        @Override
        public Payment map(Payment match) {
            count++;
            return match;
        }

        @Override
        public void close() {
            ended = System.nanoTime();
            matches = count;
        }
    }
}
