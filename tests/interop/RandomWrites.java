import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Random mutations. Steer: the servers stamp differently, so every timestamp is given, except those of increments
 * and appends, which keep to one family.
 */
final class RandomWrites {
    private static final byte[] LOG = Dice.bytes("log");

    private final Dice dice;
    private final RandomReads reads;
    private final boolean prefersVersionMarkers;
    private final MarkerLedger ledger = new MarkerLedger();
    private final Set<MarkerLedger.Column> columnsInCall = new HashSet<>();
    private final Set<byte[]> rowsPutInCall = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    private final Set<byte[]> rowsMarkedInCall = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    private final Set<byte[]> rowsDeletedInBatch = new TreeSet<>(Bytes.BYTES_COMPARATOR);

    RandomWrites(Dice dice, RandomReads reads) {
        this.dice = dice;
        this.reads = reads;
        prefersVersionMarkers = dice.oneIn(2);
    }

    /** Steer: under NEW_VERSION_BEHAVIOR, HBase loses live cells where markers for one version meet those for many. */
    private boolean mayMark(ColumnFamilyDescriptor family, boolean oneVersion) {
        return !family.isNewVersionBehavior() || oneVersion == prefersVersionMarkers;
    }

    private void startCall() {
        columnsInCall.clear();
        rowsPutInCall.clear();
        rowsMarkedInCall.clear();
        rowsDeletedInBatch.clear();
    }

    private byte[] namedQualifier() {
        return Stream.generate(dice::qualifier).filter(qualifier -> qualifier.length > 0).findFirst().orElseThrow();
    }

    /** Returns whether the cell may replace one that was written in the same call. */
    private boolean addCell(Put put) {
        ColumnFamilyDescriptor family = dice.family();
        // Steer: HBase may show a filter a second version of the empty qualifier after it asked for the next column.
        // Under NEW_VERSION_BEHAVIOR it applies no marker to that qualifier, and under KEEP_DELETED_CELLS it loses the
        // family markers that follow a surplus version of it.
        boolean mayBeEmpty = dice.putsEmptyQualifier && family.getMaxVersions() == 1 && !family.isNewVersionBehavior()
            && family.getKeepDeletedCells() == KeepDeletedCells.FALSE;
        byte[] qualifier = mayBeEmpty ? dice.qualifier() : namedQualifier();
        long timestamp = dice.timestamp();
        MarkerLedger.Column column = ledger.column(put.getRow(), family, qualifier);
        // Steer: under NEW_VERSION_BEHAVIOR, HBase counts the versions of a column that are written together as one.
        // It also lets a delete hide the puts that follow it in a batch.
        boolean repeats = !columnsInCall.add(column);
        boolean isTogether = repeats || rowsDeletedInBatch.contains(put.getRow());
        if (family.isNewVersionBehavior() && prefersVersionMarkers) {
            // Whether it counts a put that is written together with a version marker depends on their timestamps.
            isTogether |= rowsMarkedInCall.contains(put.getRow());
            rowsPutInCall.add(put.getRow());
        }
        boolean isAdmitted = !(isTogether && family.isNewVersionBehavior()) && !dice.oneIn(20)
            && column.admits(MarkerLedger.Write.PUT, timestamp);
        put.addColumn(isAdmitted ? family.getName() : Dice.COUNTERS, qualifier, timestamp, dice.value(qualifier));
        return repeats || !isAdmitted;
    }

    private Put put(byte[] row) {
        Put put = new Put(row);
        boolean mayReplace = false;
        for (int count = 1 + dice.below(4); count > 0; count--) {
            mayReplace |= addCell(put);
        }
        // Steer: Basalt numbers a batch's writes apart, so one that expires uncovers the one that it replaced.
        return !mayReplace && dice.oneIn(6) ? put.setTTL(dice.pick(Dice.SHORT_TTL_MS, Dice.LONG_TTL_MS)) : put;
    }

    /** Markers for many versions are mostly old, or they would soon hide everything. */
    private long markerTime() {
        return Math.min(dice.timestamp(), dice.timestamp());
    }

    /** Steer: HBase can spin for ever on a marker for the empty qualifier that shares a timestamp with another cell. */
    private void addMarker(Delete delete) {
        // Steer: under NEW_VERSION_BEHAVIOR, HBase heeds only one of the markers that are written to a row together.
        ColumnFamilyDescriptor family = dice.family();
        int kind = dice.below(8);
        boolean isTogether = rowsPutInCall.contains(delete.getRow()) || rowsMarkedInCall.contains(delete.getRow());
        if (family.isNewVersionBehavior()) {
            rowsMarkedInCall.add(delete.getRow());
        }
        if (!mayMark(family, kind >= 3) || (family.isNewVersionBehavior() && isTogether)) {
            family = dice.families.get(0);
        }
        byte[] qualifier = namedQualifier();
        MarkerLedger.Column column = ledger.column(delete.getRow(), family, qualifier);
        long timestamp = kind < 3 ? markerTime() : dice.timestamp();
        if (kind < 2 && column.admits(MarkerLedger.Write.DELETE_COLUMN, timestamp)) {
            delete.addColumns(family.getName(), qualifier, timestamp);
        } else if (kind < 3) {
            delete.addFamily(family.getName(), timestamp);
        } else if (kind > 3 && column.admits(MarkerLedger.Write.DELETE_VERSION, timestamp)) {
            delete.addColumn(family.getName(), qualifier, timestamp);
        } else {
            delete.addFamilyVersion(family.getName(), timestamp);
        }
    }

    private Delete delete(byte[] row) {
        if (dice.oneIn(15) && dice.families.stream().allMatch(family -> mayMark(family, false))
            && rowsMarkedInCall.add(row)) {
            return new Delete(row, markerTime());
        }
        Delete delete = new Delete(row);
        for (int count = 1 + dice.below(2); count > 0; count--) {
            addMarker(delete);
        }
        return delete;
    }

    private Increment increment(byte[] row, boolean mayFail) {
        Increment increment = new Increment(row).addColumn(Dice.COUNTERS, Dice.NUMBER, dice.number());
        if (dice.oneIn(3)) {
            increment.addColumn(Dice.COUNTERS, mayFail && dice.oneIn(5)
                ? Dice.bytes("a") : Dice.bytes("count"), Long.MAX_VALUE);
        }
        return increment.setReturnResults(!dice.oneIn(8));
    }

    private Append append(byte[] row) {
        return new Append(row).addColumn(Dice.COUNTERS, dice.oneIn(2) ? LOG : Dice.bytes("b"), dice.text())
            .setReturnResults(!dice.oneIn(8));
    }

    private Mutation mutation(byte[] row, boolean mayFail, StringBuilder text) {
        Mutation mutation = switch (dice.below(12)) {
            case 0 -> increment(row, mayFail);
            case 1 -> append(row);
            case 2, 3, 4 -> delete(row);
            default -> put(row);
        };
        text.append(mutation.getClass().getSimpleName()).append(" ").append(Operation.quote(row));
        mutation.getFamilyCellMap().values()
            .forEach(cells -> cells.forEach(cell -> text.append(" ").append(Operation.show(cell))));
        text.append(mutation.isEmpty() ? " up to " + Operation.showTime(mutation.getTimestamp()) : "");
        text.append(mutation.getTTL() == Long.MAX_VALUE ? "" : " ttl " + mutation.getTTL());
        return mutation;
    }

    private RowMutations rowMutations(byte[] row, StringBuilder text) throws IOException {
        RowMutations set = new RowMutations(row);
        text.append("RowMutations {");
        for (int count = 1 + dice.below(3); count > 0; count--) {
            set.add(mutation(row, false, text));
            text.append(count > 1 ? ", " : "}");
        }
        return set;
    }

    private CheckAndMutate.Builder condition(byte[] row, StringBuilder text) {
        CheckAndMutate.Builder builder = CheckAndMutate.newBuilder(row);
        ColumnFamilyDescriptor family = dice.family();
        if (dice.oneIn(3) || !RandomReads.mayNameColumns(family)) {
            RandomFilters.Choice filter = RandomFilters.choose(dice, false, false, true);
            while (filter.has(RandomFilters.Trait.TESTS_ANY_VERSION)) {
                filter = RandomFilters.choose(dice, false, false, true);
            }
            builder.ifMatches(filter.filter());
            text.append("if ").append(filter.text());
        } else {
            byte[] qualifier = dice.qualifier();
            byte[] value = dice.value(qualifier);
            CompareOperator op = CompareOperator.values()[dice.below(CompareOperator.NO_OP.ordinal())];
            builder.ifMatches(family.getName(), qualifier, op, value);
            text.append("if ").append(Operation.quote(value)).append(" ").append(op).append(" ")
                .append(family.getNameAsString()).append(":").append(Bytes.toStringBinary(qualifier));
        }
        TimeRange range = dice.oneIn(5) ? dice.timeRange() : TimeRange.allTime();
        text.append(Operation.show(range)).append(" then ");
        return builder.timeRange(range);
    }

    private CheckAndMutate checkAndMutate(byte[] row, StringBuilder text) throws IOException {
        CheckAndMutate.Builder builder = condition(row, text);
        Row action = dice.oneIn(4) ? rowMutations(row, text) : mutation(row, false, text);
        if (action instanceof RowMutations set) {
            return builder.build(set);
        } else if (action instanceof Put put) {
            return builder.build(put);
        } else if (action instanceof Delete delete) {
            return builder.build(delete);
        }
        return action instanceof Append append ? builder.build(append) : builder.build((Increment) action);
    }

    private static Object send(Table table, Row action) throws IOException {
        if (action instanceof CheckAndMutate check) {
            return table.checkAndMutate(check);
        } else if (action instanceof RowMutations set) {
            return table.mutateRow(set);
        } else if (action instanceof Increment increment) {
            return table.increment(increment);
        } else if (action instanceof Append append) {
            return table.append(append);
        } else if (action instanceof Put put) {
            table.put(put);
        } else {
            table.delete((Delete) action);
        }
        return null;
    }

    private Row action(byte[] row, StringBuilder text) throws IOException {
        return switch (dice.below(8)) {
            case 0 -> rowMutations(row, text);
            case 1, 2 -> checkAndMutate(row, text);
            default -> mutation(row, true, text);
        };
    }

    Operation single() throws IOException {
        startCall();
        StringBuilder text = new StringBuilder();
        Row action = action(dice.row(), text);
        return new Operation(text.toString(), (table, admin) -> List.of(Operation.showOutcome(send(table, action))));
    }

    /** Deletes a column's newest version, if it has one: otherwise the server would stamp the marker. */
    Operation deleteNewest() throws IOException {
        ColumnFamilyDescriptor family = dice.family();
        byte[] row = dice.row();
        byte[] qualifier = namedQualifier();
        // Steer: under NEW_VERSION_BEHAVIOR, HBase can find two newest versions, and then fails.
        if (family.isNewVersionBehavior() || !ledger.column(row, family, qualifier).admitsDeleteOfNewest()) {
            return single();
        }
        String text = "Delete " + Operation.quote(row) + " newest of " + family.getNameAsString() + ":"
            + Bytes.toStringBinary(qualifier);
        return new Operation(text, (table, admin) -> {
            boolean exists = table.get(new Get(row).addFamily(family.getName()))
                .containsColumn(family.getName(), qualifier);
            if (exists) {
                table.delete(new Delete(row).addColumn(family.getName(), qualifier));
            }
            return List.of("existed " + exists);
        });
    }

    Operation batch() throws IOException {
        startCall();
        StringBuilder text = new StringBuilder("batch");
        List<Row> actions = new ArrayList<>();
        byte[] busyRow = dice.row();
        for (int count = 2 + dice.below(6); count > 0; count--) {
            byte[] row = dice.oneIn(2) ? busyRow : dice.row();
            text.append("\n  in a batch: ");
            if (dice.oneIn(30)) {
                actions.add(new Put(row).addColumn(Dice.bytes("absent"), LOG, LOG));
                text.append("Put to a family that does not exist");
            } else {
                actions.add(dice.oneIn(5) ? reads.chooseGet(row, text) : action(row, text));
            }
            if (actions.get(actions.size() - 1) instanceof Delete) {
                rowsDeletedInBatch.add(row);
            }
        }
        return new Operation(text.toString(), (table, admin) -> {
            Object[] outcomes = new Object[actions.size()];
            try {
                table.batch(actions, outcomes);
            } catch (RetriesExhaustedWithDetailsException someFailed) {
                // Each failure is among the outcomes.
            }
            return Operation.showAll(Arrays.asList(outcomes));
        });
    }
}
