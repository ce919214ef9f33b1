import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Sends the same seeded operations to Basalt and to HBase, and stops at the first answer that differs.
 * A run is cut into rounds. Each has a table and a schema of its own, and can be repeated alone.
 */
public final class Differential {
    private static final int ROUND_OPERATIONS = 5000;
    private static final int ROUNDS_AT_ONCE = 4;
    private static final Pattern ROW = Pattern.compile("(?<=row |get |Put |Delete |Increment |Append )'[^']+'");

    private final Connection basalt;
    private final Connection hbase;
    private final long seed;
    private final AtomicBoolean failed = new AtomicBoolean();
    private final AtomicLong operationCount = new AtomicLong();
    private final AtomicLong rowCount = new AtomicLong();
    private final AtomicLong errorCount = new AtomicLong();

    private Differential(Connection basalt, Connection hbase, long seed) {
        this.basalt = basalt;
        this.hbase = hbase;
        this.seed = seed;
    }

    /** One round's table on one server. */
    private record Side(Table table, Admin admin) implements AutoCloseable {
        static Side create(Connection connection, TableDescriptor descriptor) throws IOException {
            Admin admin = connection.getAdmin();
            admin.createTable(descriptor, Dice.SPLITS);
            return new Side(connection.getTable(descriptor.getTableName()), admin);
        }

        @Override
        public void close() throws IOException {
            admin.disableTable(table.getName());
            admin.deleteTable(table.getName());
        }
    }

    /** Steer: some answers depend on cleanup, so neither server may compact until it is told to. */
    private static TableDescriptor describe(String side, int round, Dice dice) {
        String name = "differential_" + ProcessHandle.current().pid() + "_" + round + "_" + side;
        return TableDescriptorBuilder.newBuilder(TableName.valueOf(name))
            .setColumnFamilies(dice.families)
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(Dice.COUNTERS))
            // In HBase this attribute would also forbid the compactions that we ask for.
            .setCompactionEnabled(side.equals("hbase"))
            .setValue("hbase.hstore.compaction.min", "1000")
            .setValue("hbase.hstore.blockingStoreFiles", "1000")
            .setValue("hbase.hregion.majorcompaction", "0")
            .build();
    }

    private static Operation cleanUp(int regionNumber, boolean compacts) {
        return new Operation((compacts ? "major_compact" : "flush") + " region " + regionNumber, (table, admin) -> {
            List<RegionInfo> regions = new ArrayList<>(admin.getRegions(table.getName()));
            regions.sort(RegionInfo.COMPARATOR);
            byte[] region = regions.get(regionNumber).getRegionName();
            admin.flushRegion(region);
            if (compacts) {
                admin.majorCompactRegion(region);
                while (admin.getCompactionStateForRegion(region) != CompactionState.NONE) {
                    Thread.sleep(5);
                }
            }
            return List.of();
        });
    }

    private static Operation choose(Dice dice, RandomReads reads, RandomWrites writes,
        boolean mayCleanUp) throws IOException {
        if (mayCleanUp && dice.oneIn(250)) {
            reads.noteCleanUp();
            // Steer: compacting a family with both these attributes, HBase counts markers as versions and loses live
            // cells.
            boolean mayCompact = dice.families.stream()
                .noneMatch(family -> family.isNewVersionBehavior()
                    && family.getKeepDeletedCells() != KeepDeletedCells.FALSE);
            return cleanUp(dice.below(Dice.SPLITS.length + 1), mayCompact && dice.oneIn(3));
        }
        int percentile = dice.below(100);
        if (percentile < 30) {
            return reads.get();
        } else if (percentile < 55) {
            return reads.scan();
        } else if (percentile < 57) {
            return writes.deleteNewest();
        }
        return percentile < 62 ? writes.batch() : writes.single();
    }

    private void runRound(int round, int operations) throws IOException, InterruptedException {
        if (failed.get()) {
            return;
        }
        Dice dice = new Dice(new java.util.SplittableRandom(seed * 1_000_003 + round).nextLong());
        RandomReads reads = new RandomReads(dice);
        RandomWrites writes = new RandomWrites(dice, reads);
        List<String> history = new ArrayList<>();
        try (Side ours = Side.create(basalt, describe("basalt", round, dice));
            Side theirs = Side.create(hbase, describe("hbase", round, dice))) {
            while (history.size() < operations && !failed.get()) {
                Operation operation = choose(dice, reads, writes, history.size() > operations / 4);
                history.add(operation.text());
                List<String> wanted = operation.answer(theirs.table(), theirs.admin());
                List<String> got = operation.answer(ours.table(), ours.admin());
                if (!Operation.comparable(wanted).equals(Operation.comparable(got))) {
                    failed.set(true);
                    System.out.print(report(round, dice, history, wanted, got));
                }
                operationCount.incrementAndGet();
                rowCount.addAndGet(wanted.stream().filter(line -> line.startsWith("row ")).count());
                errorCount.addAndGet(wanted.stream().filter("error"::equals).count());
            }
        }
    }

    private static String lineAt(List<String> answer, int index) {
        return index < answer.size()
            ? String.join("\n          ", answer.subList(index, Math.min(answer.size(), index + 2))) : "(the end)";
    }

    /** The first row that the texts name, as it is quoted. */
    private static String rowIn(String... texts) {
        for (String text : texts) {
            Matcher row = ROW.matcher(text);
            if (row.find()) {
                return row.group();
            }
        }
        return "";
    }

    private String report(int round, Dice dice, List<String> history, List<String> wanted, List<String> got) {
        int line = 0;
        while (line < Math.min(wanted.size(), got.size()) && wanted.get(line).equals(got.get(line))) {
            line++;
        }
        String operation = history.get(history.size() - 1);
        String row = rowIn(lineAt(wanted, line), lineAt(got, line), operation);
        StringBuilder text =
            new StringBuilder("\nDifference with seed " + seed + ", in round " + round + ".\nFamilies:\n");
        for (ColumnFamilyDescriptor family : dice.families) {
            text.append(String.format(
                "  %s VERSIONS %d, MIN_VERSIONS %d, TTL %d, KEEP_DELETED_CELLS %s, NEW_VERSION_BEHAVIOR %s%n",
                family.getNameAsString(), family.getMaxVersions(), family.getMinVersions(), family.getTimeToLive(),
                family.getKeepDeletedCells(), family.isNewVersionBehavior()));
        }
        text.append("History of row ").append(row).append(":\n");
        String region = " region " + RandomReads.regionOf(Bytes.toBytesBinary(row.replace("'", "")));
        history.subList(0, history.size() - 1).stream()
            .flatMap(String::lines)
            .filter(earlier -> earlier.endsWith(region)
                || earlier.matches(".*(Put|Delete|Increment|Append) " + Pattern.quote(row) + ".*"))
            .forEach(write -> text.append("  ").append(write).append("\n"));
        return text + "Operation " + history.size() + ": " + operation + "\nFrom line " + (line + 1)
            + " of the answers:\n"
            + "  HBase:  " + lineAt(wanted, line) + "\n  Basalt: " + lineAt(got, line) + "\n";
    }

    private boolean run(int operations, int onlyRound) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(ROUNDS_AT_ONCE);
        List<Future<?>> rounds = new ArrayList<>();
        for (int done = 0; done < operations; done += ROUND_OPERATIONS) {
            int round = done / ROUND_OPERATIONS;
            int size = Math.min(ROUND_OPERATIONS, operations - done);
            if (onlyRound < 0 || round == onlyRound) {
                rounds.add(pool.submit(() -> {
                    runRound(round, size);
                    return null;
                }));
            }
        }
        try {
            for (Future<?> round : rounds) {
                round.get();
            }
        } finally {
            pool.shutdownNow();
        }
        System.out.printf("%s: %d operations, %d rows and %d refusals compared%n", failed.get()
            ? "FAILED" : "No difference",
            operationCount.get(), rowCount.get(), errorCount.get());
        return !failed.get() && operationCount.get() > 0;
    }

    private static Connection connect(String zooKeeperPort) throws IOException {
        Configuration configuration = HBaseConfiguration.create();
        configuration.set("hbase.zookeeper.property.clientPort", zooKeeperPort);
        // A retry would hide a failure, or set another of the server's threads spinning.
        configuration.setInt("hbase.client.retries.number", 0);
        return ConnectionFactory.createConnection(configuration);
    }

    public static void main(String[] arguments) throws Exception {
        long seed = Long.parseLong(arguments[2]);
        System.out.println("Seed " + seed);
        boolean passed;
        try (Connection basalt = connect(arguments[0]); Connection hbase = connect(arguments[1])) {
            int onlyRound = arguments.length > 4 ? Integer.parseInt(arguments[4]) : -1;
            passed = new Differential(basalt, hbase, seed).run(Integer.parseInt(arguments[3]), onlyRound);
        }
        System.exit(passed ? 0 : 1);
    }
}
