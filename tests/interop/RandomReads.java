import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.StreamSupport;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Query;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;

/** Random gets and scans. Each "Steer" keeps clear of a difference in docs/compatibility.md. */
final class RandomReads {
    private final Dice dice;
    private boolean hasCleanedUp;

    RandomReads(Dice dice) {
        this.dice = dice;
    }

    void noteCleanUp() {
        hasCleanedUp = true;
    }

    /**
     * Steer: when columns are named, HBase returns an expired version beyond MIN_VERSIONS, and under
     * NEW_VERSION_BEHAVIOR it stays in a column that it should leave.
     */
    static boolean mayNameColumns(ColumnFamilyDescriptor family) {
        return family.getMinVersions() == 0 && !family.isNewVersionBehavior();
    }

    private void chooseColumns(boolean raw, Consumer<byte[]> addFamily, BiConsumer<byte[], byte[]> addColumn) {
        // Steer: a raw scan would show how each server stamps its counters.
        if (!raw && dice.oneIn(2)) {
            return;
        }
        ColumnFamilyDescriptor surely = raw ? dice.families.get(0) : dice.family();
        for (ColumnFamilyDescriptor family : dice.families) {
            // Steer: under NEW_VERSION_BEHAVIOR, Basalt's flushes drop dead versions, which only a raw scan can tell.
            if (family != surely && (dice.oneIn(2) || (raw && family.isNewVersionBehavior()))) {
                continue;
            }
            addFamily.accept(family.getName());
            for (int count = raw || !mayNameColumns(family) ? 0 : dice.below(4); count > 0; count--) {
                addColumn.accept(family.getName(), dice.qualifier());
            }
        }
    }

    private static String show(Map<byte[], NavigableSet<byte[]>> columns) {
        StringBuilder text = new StringBuilder();
        columns.forEach((family, qualifiers) -> text.append(" ").append(Bytes.toString(family))
            .append(qualifiers == null ? "" : qualifiers.stream().map(Operation::quote).toList()));
        return text.toString();
    }

    /** Chooses what gets and scans share, and returns the number of versions to read. */
    private int chooseQuery(Query query, RandomFilters.Choice filter, StringBuilder text) {
        if (dice.oneIn(8)) {
            byte[] family = dice.family().getName();
            TimeRange range = dice.timeRange();
            query.setColumnFamilyTimeRange(family, range.getMin(), range.getMax());
            text.append(" family ").append(Bytes.toString(family)).append(Operation.show(range));
        }
        int versions = dice.pick(1, 1, 2, 3, Integer.MAX_VALUE);
        if (filter != null) {
            query.setFilter(filter.filter());
            text.append(" filter ").append(filter.text());
            // Steer: HBase shows a test of any version only one more than were asked for.
            versions = filter.has(RandomFilters.Trait.TESTS_ANY_VERSION) ? Integer.MAX_VALUE : versions;
        }
        text.append(" versions ").append(versions);
        return versions;
    }

    /** Steer: HBase takes a limit of 0 for 1. */
    private void chooseSlice(Query query, Consumer<Integer> setOffset, Consumer<Integer> setLimit, StringBuilder text) {
        if (!dice.oneIn(8)) {
            return;
        }
        int offset = dice.below(3);
        int limit = dice.pick(-1, 1, 2, 3);
        // Steer: loading families on demand, HBase drops a row when the offset leaves nothing of the tested family.
        query.setLoadColumnFamiliesOnDemand(false);
        setOffset.accept(offset);
        setLimit.accept(limit);
        text.append(" family offset ").append(offset).append(" limit ").append(limit);
    }

    Get chooseGet(byte[] row, StringBuilder text) throws IOException {
        Get get = new Get(row);
        chooseColumns(false, get::addFamily, get::addColumn);
        TimeRange range = dice.oneIn(4) ? dice.timeRange() : TimeRange.allTime();
        get.setTimeRange(range.getMin(), range.getMax());
        text.append("get ").append(Operation.quote(row)).append(show(get.getFamilyMap())).append(Operation.show(range));
        get.readVersions(chooseQuery(get, dice.oneIn(2) ? RandomFilters.choose(dice, false, false, true) : null, text));
        chooseSlice(get, get::setRowOffsetPerColumnFamily, get::setMaxResultsPerColumnFamily, text);
        if (dice.oneIn(10)) {
            get.setCheckExistenceOnly(true);
            text.append(" exists");
        }
        return get;
    }

    Operation get() throws IOException {
        StringBuilder text = new StringBuilder();
        Get get = chooseGet(dice.row(), text);
        return new Operation(text.toString(), (table, admin) -> List.of(Operation.show(table.get(get))));
    }

    /** Regions are numbered in key order. */
    static int regionOf(byte[] key) {
        int region = 0;
        while (region < Dice.SPLITS.length && Bytes.compareTo(key, Dice.SPLITS[region]) >= 0) {
            region++;
        }
        return region;
    }

    /** Returns whether the scan keeps to one region. */
    private boolean chooseBounds(Scan scan, StringBuilder text) {
        byte[] one = dice.bound();
        byte[] other = dice.bound();
        boolean isInOrder = Bytes.compareTo(one, other) <= 0;
        byte[] low = dice.oneIn(4) ? new byte[0] : isInOrder ? one : other;
        byte[] high = dice.oneIn(4) ? new byte[0] : isInOrder ? other : one;
        scan.withStartRow(scan.isReversed() ? high : low, !dice.oneIn(4));
        scan.withStopRow(scan.isReversed() ? low : high, dice.oneIn(4));
        text.append(scan.includeStartRow() ? " [" : " (").append(Operation.quote(scan.getStartRow())).append(", ")
            .append(Operation.quote(scan.getStopRow())).append(scan.includeStopRow() ? "]" : ")");
        return regionOf(low) == (high.length == 0 ? Dice.SPLITS.length : regionOf(high));
    }

    private void chooseReplies(Scan scan, boolean inOneRegion, StringBuilder text) {
        if (dice.oneIn(6) && !(scan.hasFilter() && scan.getFilter().hasFilterRow())) {
            scan.setBatch(1 + dice.below(4));
            text.append(" batch ").append(scan.getBatch());
        }
        // HBase's client miscounts rows that come in batches, whatever the server, unless one reply holds them all.
        if (dice.oneIn(4) && (inOneRegion || scan.getBatch() <= 0)) {
            scan.setLimit(1 + dice.below(8));
            text.append(" limit ").append(scan.getLimit());
            if (scan.getBatch() > 0) {
                return;
            }
        }
        if (dice.oneIn(10)) {
            scan.setCaching(2 + dice.below(8));
            text.append(" caching ").append(scan.getCaching());
        }
        if (dice.oneIn(20)) {
            scan.setMaxResultSize(2000);
            text.append(" in small replies");
        }
    }

    Operation scan() throws IOException {
        Scan scan = new Scan().setReversed(dice.oneIn(3)).setRaw(dice.oneIn(6));
        StringBuilder text =
            new StringBuilder("scan" + (scan.isReversed() ? " reversed" : "") + (scan.isRaw() ? " raw" : ""));
        boolean inOneRegion = chooseBounds(scan, text);
        chooseColumns(scan.isRaw(), scan::addFamily, scan::addColumn);
        TimeRange range = dice.oneIn(4) ? dice.timeRange() : TimeRange.allTime();
        scan.setTimeRange(range.getMin(), range.getMax());
        text.append(show(scan.getFamilyMap())).append(Operation.show(range));
        if (scan.isRaw() && hasCleanedUp) {
            // Steer: cleanup in HBase drops some markers that Basalt keeps, so only the puts that survive it are
            // compared.
            return run(scan.readAllVersions(), text + " for puts", cell -> cell.getType() == Cell.Type.Put);
        }
        // Steer: when columns are named, HBase shows the filter the start key as if it were a row.
        boolean showsStartKey = !scan.isReversed() && scan.getFamilyMap().values().stream().anyMatch(Objects::nonNull);
        boolean mayFilter = !showsStartKey || scan.getStartRow().length >= Dice.ROW_MIN_BYTES;
        RandomFilters.Choice filter = !mayFilter || dice.oneIn(5)
            ? null : RandomFilters.choose(dice, scan.isReversed(), scan.isRaw(), inOneRegion && !showsStartKey);
        scan.readVersions(chooseQuery(scan, filter, text));
        chooseSlice(scan, scan::setRowOffsetPerColumnFamily, scan::setMaxResultsPerColumnFamily, text);
        chooseReplies(scan, inOneRegion, text);
        // Steer: HBase refuses a reversed scan whose filter would have it load some families on demand.
        if (scan.isReversed()) {
            scan.setLoadColumnFamiliesOnDemand(false);
        }
        return run(scan, text.toString(), cell -> true);
    }

    private static Operation run(Scan scan, String text, Predicate<Cell> isCompared) {
        return new Operation(text, (table, admin) -> {
            // A scanner moves the bounds of the scan that it is given.
            try (ResultScanner scanner = table.getScanner(new Scan(scan))) {
                return StreamSupport.stream(scanner.spliterator(), false)
                    .map(result -> Result.create(result.listCells().stream().filter(isCompared).toList()))
                    .filter(result -> !result.isEmpty())
                    .map(Operation::show)
                    .toList();
            } catch (UncheckedIOException failure) {
                throw failure.getCause();
            }
        });
    }
}
