import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;

/** One round's random choices. They come from small sets, so that operations collide. */
final class Dice {
    /** Timestamps from here on are the servers' own, and are not compared. */
    static final long START = System.currentTimeMillis();

    /** Outlasts the run for a recent timestamp, and has long passed for an old one. */
    static final long LONG_TTL_MS = TimeUnit.DAYS.toMillis(1);

    /** Has passed for any timestamp that the test chooses. So no answer depends on the clock. */
    static final long SHORT_TTL_MS = TimeUnit.MINUTES.toMillis(1);

    static final long RECENT = START - TimeUnit.HOURS.toMillis(1);
    static final int STAMPS = 8;

    /** The only family that the servers stamp. It keeps one version, so how they do so shows nowhere else. */
    static final byte[] COUNTERS = bytes("n");

    /** The column whose values are always 8 bytes wide. */
    static final byte[] NUMBER = bytes("num");

    static final byte[][] SPLITS = {bytes("baa"), bytes("bcb")};
    static final int ROW_MIN_BYTES = 3;

    /** The first never has NEW_VERSION_BEHAVIOR. */
    final List<ColumnFamilyDescriptor> families;

    /** Whether any put has the empty qualifier. */
    final boolean putsEmptyQualifier;

    private final Random random;

    Dice(long seed) {
        random = new Random(seed);
        families = Stream.of("f", "g", "h").map(this::randomFamily).toList();
        putsEmptyQualifier = oneIn(3);
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }

    private ColumnFamilyDescriptor randomFamily(String name) {
        int versions = pick(1, 2, 3, 5);
        boolean newBehavior = !name.equals("f") && oneIn(3);
        ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(bytes(name))
            .setMaxVersions(versions)
            .setNewVersionBehavior(newBehavior);
        if (oneIn(2)) {
            family.setTimeToLive((int) TimeUnit.MILLISECONDS.toSeconds(LONG_TTL_MS));
            // Steer: under NEW_VERSION_BEHAVIOR, HBase's flushes keep expired versions, which a time range can uncover.
            family.setMinVersions(oneIn(2) ? 0 : newBehavior ? versions : 1 + below(versions));
        }
        if (oneIn(3)) {
            family.setKeepDeletedCells(pick(KeepDeletedCells.TRUE, KeepDeletedCells.TTL));
        }
        return family.build();
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int count) {
        return below(count) == 0;
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[below(choices.length)];
    }

    ColumnFamilyDescriptor family() {
        return families.get(below(families.size()));
    }

    byte[] key(int size) {
        byte[] key = new byte[size];
        for (int i = 0; i < size; i++) {
            key[i] = (byte) (oneIn(12) ? 0xFF : 'a' + below(3));
        }
        return key;
    }

    byte[] row() {
        return oneIn(20) ? Bytes.add(key(ROW_MIN_BYTES), bytes(pick("\0", "a"))) : key(ROW_MIN_BYTES);
    }

    /** A row, or a shorter key between rows. */
    byte[] bound() {
        return oneIn(2) ? row() : key(1 + below(2));
    }

    byte[] qualifier() {
        return oneIn(6) ? NUMBER : bytes(pick("", "a", "ab", "b", "\u00FF"));
    }

    byte[] text() {
        return bytes(pick("", "x", "X", "xy", "y", "y\nz", "\u00C3\u00A9", "\u00C3\u0089x", "\u00FF"));
    }

    long number() {
        return below(7) - 3;
    }

    byte[] value(byte[] qualifier) {
        return Bytes.equals(qualifier, NUMBER) ? Bytes.toBytes(number()) : text();
    }

    long timestamp() {
        return (oneIn(3) ? 0 : RECENT) + 1 + below(STAMPS);
    }

    TimeRange timeRange() {
        long one = oneIn(4) ? 0 : timestamp();
        // Steer: HBase skips files that are too new for the range, and so misses what NEW_VERSION_BEHAVIOR must count.
        boolean isOpen = oneIn(4) || families.stream().anyMatch(ColumnFamilyDescriptor::isNewVersionBehavior);
        long other = isOpen ? Long.MAX_VALUE : timestamp();
        return TimeRange.between(Math.min(one, other), Math.max(one, other));
    }
}
