import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;

/**
 * Steer: at a column's first surplus version, HBase's flushes and compactions skip to the next column. They so lose
 * the older markers, and deleted puts can return. This remembers every write, and refuses those that would let that
 * show.
 */
final class MarkerLedger {
    enum Write { PUT, DELETE_VERSION, DELETE_COLUMN }

    private final Map<String, Column> columns = new HashMap<>();

    Column column(byte[] row, ColumnFamilyDescriptor family, byte[] qualifier) {
        return columns.computeIfAbsent(Operation.quote(row) + family.getNameAsString() + Operation.quote(qualifier),
            name -> new Column(family));
    }

    static final class Column {
        private final ColumnFamilyDescriptor family;
        private final TreeSet<Long> puts = new TreeSet<>();
        private final TreeSet<Long> versionMarkers = new TreeSet<>();
        private final TreeSet<Long> columnMarkers = new TreeSet<>();

        private Column(ColumnFamilyDescriptor family) {
            this.family = family;
        }

        private boolean mayLoseMarkerAt(long timestamp) {
            int newer = puts.tailSet(timestamp, false).size();
            boolean someHaveExpired = family.getMinVersions() > 0 && newer > 0 && puts.higher(timestamp) < Dice.RECENT;
            return newer > (someHaveExpired ? family.getMinVersions() : family.getMaxVersions());
        }

        private boolean isSafe() {
            return versionMarkers.stream().noneMatch(marker -> puts.contains(marker) && mayLoseMarkerAt(marker))
                && columnMarkers.stream().noneMatch(marker -> puts.floor(marker) != null && mayLoseMarkerAt(marker));
        }

        /** Records the write, unless it is refused. */
        boolean admits(Write write, long timestamp) {
            // Steer: under NEW_VERSION_BEHAVIOR, HBase can count a version that was written again as two.
            if (write == Write.PUT && family.isNewVersionBehavior() && puts.contains(timestamp)) {
                return false;
            }
            TreeSet<Long> stamps = write == Write.PUT ? puts : write == Write.DELETE_VERSION
                ? versionMarkers : columnMarkers;
            if (stamps.add(timestamp) && !isSafe()) {
                stamps.remove(timestamp);
                return false;
            }
            return true;
        }

        /** For a marker that may land on any of the versions. */
        boolean admitsDeleteOfNewest() {
            return puts.stream().allMatch(put -> admits(Write.DELETE_VERSION, put));
        }
    }
}
