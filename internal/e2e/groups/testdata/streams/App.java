import java.util.Properties;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.state.Stores;

/**
 * Counts a topic's values through a repartition topic, on the Streams group protocol.
 * Its store is in memory, so each start restores all of it.
 *
 * <p>Arguments: the server, the name of both the app and its topic, a state folder, and a mode:
 * healthy, hang (on the first record), throw (on the first record) or slow-restore.
 * Two modes use the classic protocol: classic, and exactly-once, which also writes the topic NAME-out.
 * It closes cleanly at the end of its standard input.
 */
public class App {
    public static void main(String[] args) throws Exception {
        String name = args[1], mode = args[3];
        Properties config = new Properties();
        config.put("bootstrap.servers", args[0]);
        config.put("application.id", name);
        config.put("state.dir", args[2]);
        boolean exactlyOnce = mode.equals("exactly-once");
        config.put("group.protocol", exactlyOnce || mode.equals("classic") ? "classic" : "streams");
        if (exactlyOnce) config.put("processing.guarantee", "exactly_once_v2");
        if (exactlyOnce) config.put("main.consumer.session.timeout.ms", 10000);
        config.put("commit.interval.ms", 500);
        config.put("statestore.cache.max.bytes", 0);
        config.put("restore.consumer.max.poll.records", 50);
        config.put("default.key.serde", Serdes.StringSerde.class);
        config.put("default.value.serde", Serdes.StringSerde.class);

        StreamsBuilder builder = new StreamsBuilder();
        var counts = builder.<String, String>stream(name)
            .peek((key, value) -> {
                if (mode.equals("throw")) throw new IllegalStateException("a poison record");
                if (mode.equals("hang")) sleep(Long.MAX_VALUE);
            })
            .groupBy((key, value) -> value)
            .count(Materialized.as(Stores.inMemoryKeyValueStore("counts")));
        if (exactlyOnce) counts.toStream().mapValues(count -> count.toString()).to(name + "-out");

        KafkaStreams streams = new KafkaStreams(builder.build(), config);
        streams.setStateListener((now, before) -> System.out.println("state " + now));
        streams.setGlobalStateRestoreListener(new StateRestoreListener() {
            public void onRestoreStart(TopicPartition partition, String store, long from, long to) {}

            public void onBatchRestored(TopicPartition partition, String store, long at, long count) {
                if (mode.equals("slow-restore")) sleep(250);
            }

            public void onRestoreEnd(TopicPartition partition, String store, long count) {}
        });
        streams.start();
        System.in.readAllBytes();
        streams.close();
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
