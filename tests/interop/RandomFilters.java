import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/** Random nested filters of every kind. Each "Steer" keeps clear of a difference in docs/compatibility.md. */
final class RandomFilters {
    enum Trait {
        /** Its verdict on a cell depends on which cells of the row it has been shown. */
        REMEMBERS_CELLS,
        /** Its verdict depends on earlier rows, or it ends the scan of a region at a row that may be followed. */
        REMEMBERS_ROWS,
        SEEKS_COLUMNS,
        PREFIX,
        STOP_ROW,
        FUZZY,
        ROW_RANGES,
        /** It may keep cells and then reject their row. */
        VETOES_LATE,
        /** It may drop cells of a row that it does not reject. */
        KEEPS_SOME_CELLS,
        TESTS_ANY_VERSION,
        /** It edits the row by the cells that it was shown, even from a branch of an OR that did not match. */
        DEPENDENT_COLUMN,
        /** Its answer changes if some families are read after the others. */
        MINDS_FAMILY_ORDER,
        /** Some part of it would meet a listed difference. */
        STEERED,
    }

    record Choice(Filter filter, String text, Set<Trait> traits) {
        boolean has(Trait trait) {
            return traits.contains(trait);
        }
    }

    private record Test(CompareOperator op, ByteArrayComparable comparator, String text) {}

    /** Steer: ignoring case, a back reference in Basalt folds more than ASCII. */
    private static final String[] PATTERNS = {
        "x", "^x", "^.$", "y$", "y.z", "^z", "(?i)X", "[a-c&&[^b]]{2}", "\\bx", "\\u00e9", "^$", "\\W", "([a-y])\\1",
            "a|\\p{Lu}",
    };

    private final Dice dice;
    private final boolean reversed;
    private final boolean raw;

    private RandomFilters(Dice dice, boolean reversed, boolean raw) {
        this.dice = dice;
        this.reversed = reversed;
        this.raw = raw;
    }

    static Choice choose(Dice dice, boolean reversed, boolean raw, boolean inOneRegion) {
        RandomFilters filters = new RandomFilters(dice, reversed, raw);
        return Stream.generate(() -> filters.tree(dice.below(4)))
            .filter(choice -> filters.isComparable(choice, inOneRegion))
            .findFirst()
            .orElseThrow();
    }

    private boolean isComparable(Choice choice, boolean inOneRegion) {
        // Steer: in HBase, whether a finished filter ends the scan depends on how replies are cut.
        if (choice.has(Trait.REMEMBERS_ROWS) && !inOneRegion) {
            return false;
        }
        // Steer: HBase spins for ever on a reversed fuzzy key. Its hints also jump over short rows, so they land
        // elsewhere.
        if (choice.has(Trait.FUZZY) && (reversed || choice.has(Trait.REMEMBERS_ROWS))) {
            return false;
        }
        // Steer: HBase may show a filter more cells of the empty qualifier, where markers lie, after it asked for the
        // next column.
        if (raw && choice.has(Trait.REMEMBERS_CELLS)) {
            return false;
        }
        // Steer: in HBase a column hint from the empty qualifier jumps over family markers, and deleted cells return.
        if (dice.putsEmptyQualifier && choice.has(Trait.SEEKS_COLUMNS)) {
            return false;
        }
        // Steer: HBase loads some families only after it has judged the row, which changes some answers.
        if (choice.has(Trait.MINDS_FAMILY_ORDER) && !isEveryFamilyEssential(choice.filter())) {
            return false;
        }
        // Steer: reversed, HBase ignores column hints, and so shows other filters other cells than it does forward.
        return !choice.has(Trait.STEERED)
            && !(reversed && choice.has(Trait.SEEKS_COLUMNS) && choice.has(Trait.REMEMBERS_CELLS));
    }

    private static boolean isEveryFamilyEssential(Filter filter) {
        try {
            return filter.isFamilyEssential(Dice.COUNTERS);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    private static Choice choice(Filter filter, String arguments, Trait... traits) {
        Set<Trait> set = EnumSet.noneOf(Trait.class);
        set.addAll(Arrays.asList(traits));
        return new Choice(filter, filter.getClass().getSimpleName() + "(" + arguments + ")", set);
    }

    private Choice tree(int depth) {
        if (depth == 0 || dice.oneIn(4)) {
            return leaf();
        }
        return dice.oneIn(5) ? wrapper(tree(depth - 1)) : list(depth);
    }

    private Choice wrapper(Choice child) {
        boolean skips = dice.oneIn(2);
        Choice wrapper = skips
            ? choice(new SkipFilter(child.filter()), child.text(), Trait.REMEMBERS_CELLS, Trait.VETOES_LATE)
            : choice(new WhileMatchFilter(child.filter()), child.text(), Trait.REMEMBERS_CELLS, Trait.REMEMBERS_ROWS,
                Trait.KEEPS_SOME_CELLS);
        wrapper.traits().addAll(child.traits());
        wrapper.traits().add(Trait.MINDS_FAMILY_ORDER);
        // Steer: HBase throws a NullPointerException on row ranges under SKIP.
        // Nor does it tell a wrapped filter that the scan is reversed.
        boolean mindsDirection = Stream.of(Trait.PREFIX, Trait.ROW_RANGES, Trait.STOP_ROW).anyMatch(child::has);
        if ((skips && child.has(Trait.ROW_RANGES)) || (reversed && mindsDirection)) {
            wrapper.traits().add(Trait.STEERED);
        }
        return wrapper;
    }

    private Choice list(int depth) {
        List<Choice> members = Stream.generate(() -> tree(depth - 1))
            .limit(dice.oneIn(20) ? dice.below(2) : 2 + dice.below(2)).toList();
        FilterList.Operator operator = dice.pick(FilterList.Operator.values());
        Choice list = choice(new FilterList(operator, members.stream().map(Choice::filter).toList()),
            operator + members.stream().map(member -> ", " + member.text()).collect(Collectors.joining()));
        for (Choice member : members) {
            // Steer: under AND, HBase throws a NullPointerException when fuzzy keys run out after another member's
            // hint.
            boolean followsHint = Stream.of(Trait.SEEKS_COLUMNS, Trait.PREFIX, Trait.FUZZY, Trait.ROW_RANGES)
                .anyMatch(list::has);
            if (operator == FilterList.Operator.MUST_PASS_ALL && followsHint
                && member.filter() instanceof FuzzyRowFilter) {
                list.traits().add(Trait.STEERED);
            }
            list.traits().addAll(member.traits());
        }
        // Steer: under OR, HBase lets through the cells that a member kept before it rejected the row.
        boolean leaks = list.has(Trait.VETOES_LATE) && list.has(Trait.KEEPS_SOME_CELLS);
        // Steer: under a reversed OR, HBase loses the cells that follow a column hint.
        boolean loses = reversed && list.has(Trait.SEEKS_COLUMNS);
        // Steer: under OR, HBase shows one more cell to a branch whose fuzzy keys have run out.
        boolean overruns = list.has(Trait.FUZZY) && list.has(Trait.DEPENDENT_COLUMN);
        if (operator == FilterList.Operator.MUST_PASS_ONE && (leaks || loses || overruns)) {
            list.traits().add(Trait.STEERED);
        }
        return list;
    }

    private Choice leaf() {
        List<Supplier<Choice>> kinds = List.of(this::comparing, this::comparing, this::comparing, this::singleColumn,
            this::singleColumn, this::columnValue, this::dependentColumn, this::prefix, this::rowRanges, this::fuzzy,
            this::columnPrefixes, this::columnRange, this::pagination, this::timestamps, this::simple, this::simple,
                this::simple);
        return kinds.get(dice.below(kinds.size())).get();
    }

    private Test test(ByteArrayComparable comparator, String detail) {
        CompareOperator op = CompareOperator.values()[dice.below(CompareOperator.NO_OP.ordinal())];
        return new Test(op, comparator,
            op + " " + comparator.getClass().getSimpleName() + " " + Operation.quote(comparator.getValue()) + detail);
    }

    private Test test(byte[] operand) {
        int flags = dice.pick(Pattern.DOTALL, 0, Pattern.MULTILINE, Pattern.CASE_INSENSITIVE,
            Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
        BitComparator.BitwiseOp bitOp = dice.pick(BitComparator.BitwiseOp.values());
        return switch (dice.below(12)) {
            case 0, 1 -> test(new BinaryPrefixComparator(Arrays.copyOf(operand, dice.below(operand.length + 1))), "");
            case 2 -> test(new SubstringComparator(dice.pick("", "X", "AB", "\u00E9", "y")), "");
            case 3, 4 -> test(new RegexStringComparator(dice.pick(PATTERNS), flags), " flags " + flags);
            case 5 -> dice.oneIn(3)
                ? test(new NullComparator(), "") : test(new BitComparator(operand, bitOp), " " + bitOp);
            default -> test(new BinaryComparator(operand), "");
        };
    }

    /** Steer: HBase reads past the end of a value that is too short for a number or a component. */
    private Test columnTest(byte[] qualifier) {
        if (raw || !Bytes.equals(qualifier, Dice.NUMBER)) {
            return test(dice.value(qualifier));
        }
        return switch (dice.below(3)) {
            case 0 -> test(new LongComparator(dice.number()), "");
            case 1 -> test(new BigDecimalComparator(BigDecimal.valueOf(dice.number() * 10, dice.below(3))), "");
            default -> test(new BinaryComponentComparator(new byte[] {(byte) dice.number()}, 7), " at 7");
        };
    }

    private Choice comparing() {
        int part = dice.below(5);
        Test test = switch (part) {
            case 0 -> dice.oneIn(4) ? test(new BinaryComponentComparator(dice.key(2), 1), " at 1") : test(dice.row());
            case 1 -> test(dice.family().getName());
            case 2 -> test(dice.qualifier());
            default -> test(dice.text());
        };
        return switch (part) {
            case 0 -> choice(new RowFilter(test.op(), test.comparator()), test.text());
            case 1 -> choice(new FamilyFilter(test.op(), test.comparator()), test.text(), Trait.KEEPS_SOME_CELLS);
            case 2 -> choice(new QualifierFilter(test.op(), test.comparator()), test.text(), Trait.KEEPS_SOME_CELLS);
            default -> choice(new ValueFilter(test.op(), test.comparator()), test.text(), Trait.KEEPS_SOME_CELLS);
        };
    }

    private static String show(byte[]... keys) {
        return Arrays.stream(keys).map(Operation::quote).collect(Collectors.joining(", "));
    }

    private Choice singleColumn() {
        byte[] family = dice.family().getName();
        byte[] qualifier = dice.qualifier();
        Test test = columnTest(qualifier);
        SingleColumnValueFilter filter = dice.oneIn(4)
            ? new SingleColumnValueExcludeFilter(family, qualifier, test.op(), test.comparator())
            : new SingleColumnValueFilter(family, qualifier, test.op(), test.comparator());
        filter.setFilterIfMissing(dice.oneIn(2));
        filter.setLatestVersionOnly(!dice.oneIn(4));
        Choice choice = choice(filter, show(family, qualifier) + ", " + test.text() + ", "
            + filter.getFilterIfMissing() + ", " + filter.getLatestVersionOnly(),
            Trait.REMEMBERS_CELLS, Trait.VETOES_LATE);
        if (filter instanceof SingleColumnValueExcludeFilter) {
            choice.traits().add(Trait.MINDS_FAMILY_ORDER);
        }
        if (!filter.getLatestVersionOnly()) {
            choice.traits().add(Trait.TESTS_ANY_VERSION);
        }
        return choice;
    }

    private Choice columnValue() {
        byte[] family = dice.family().getName();
        byte[] qualifier = dice.qualifier();
        Test test = columnTest(qualifier);
        return choice(new ColumnValueFilter(family, qualifier, test.op(), test.comparator()),
            show(family, qualifier) + ", " + test.text(), Trait.KEEPS_SOME_CELLS);
    }

    private Choice dependentColumn() {
        byte[] family = dice.family().getName();
        byte[] qualifier = dice.qualifier();
        boolean drops = dice.oneIn(2);
        Test test = dice.oneIn(2) ? columnTest(qualifier) : new Test(CompareOperator.NO_OP, null, "NO_OP");
        return choice(new DependentColumnFilter(family, qualifier, drops, test.op(), test.comparator()),
            show(family, qualifier) + ", " + drops + ", " + test.text(), Trait.REMEMBERS_CELLS, Trait.KEEPS_SOME_CELLS,
            Trait.DEPENDENT_COLUMN);
    }

    private Choice prefix() {
        // Steer: HBase compares a row shorter than the prefix past its end. Reversed, it finds nothing for a prefix
        // that ends in 0xFF, and spins for ever on the row that is the prefix with its last byte raised.
        byte[] prefix = dice.key(dice.below(reversed ? Dice.ROW_MIN_BYTES : Dice.ROW_MIN_BYTES + 1));
        Choice choice = choice(new PrefixFilter(prefix), show(prefix), Trait.PREFIX);
        if (reversed && prefix.length > 0 && prefix[prefix.length - 1] == (byte) 0xFF) {
            choice.traits().add(Trait.STEERED);
        }
        return choice;
    }

    private Choice rowRanges() {
        // Steer: reversed, HBase sorts a range with no stop row wrongly, and loses the rows of the others.
        boolean mayLackStop = !reversed;
        List<MultiRowRangeFilter.RowRange> ranges = new ArrayList<>();
        for (int count = 1 + dice.below(3); ranges.size() < count;) {
            MultiRowRangeFilter.RowRange range = new MultiRowRangeFilter.RowRange(
                dice.oneIn(8) ? null : dice.bound(), dice.oneIn(2), mayLackStop && dice.oneIn(8)
                    ? null : dice.bound(), dice.oneIn(2));
            if (range.isValid()) {
                ranges.add(range);
            }
        }
        MultiRowRangeFilter filter = new MultiRowRangeFilter(ranges);
        String text = filter.getRowRanges().stream()
            .map(range -> (range.isStartRowInclusive() ? "[" : "(") + show(range.getStartRow(), range.getStopRow())
                + (range.isStopRowInclusive() ? "]" : ")"))
            .collect(Collectors.joining(" "));
        return choice(filter, text, Trait.ROW_RANGES, Trait.KEEPS_SOME_CELLS);
    }

    private Choice fuzzy() {
        List<Pair<byte[], byte[]>> keys = new ArrayList<>();
        for (int count = 1 + dice.below(3); count > 0; count--) {
            // Steer: in HBase a row shorter than the key matches only if no seek jumps over it.
            byte[] key = dice.key(1 + dice.below(Dice.ROW_MIN_BYTES));
            byte[] mask = new byte[key.length];
            for (int i = 0; i < mask.length; i++) {
                mask[i] = (byte) dice.below(2);
            }
            keys.add(new Pair<>(key, mask));
        }
        String text = keys.stream().map(key -> show(key.getFirst(), key.getSecond())).collect(Collectors.joining(", "));
        return choice(new FuzzyRowFilter(keys), text, Trait.FUZZY, Trait.KEEPS_SOME_CELLS);
    }

    private TreeSet<byte[]> qualifiers() {
        return Stream.generate(dice::qualifier).limit(dice.below(4))
            .collect(Collectors.toCollection(() -> new TreeSet<>(Bytes.BYTES_COMPARATOR)));
    }

    private Choice columnPrefixes() {
        TreeSet<byte[]> distinct = qualifiers();
        // Steer: HBase misses qualifiers when one prefix starts with another.
        List<byte[]> all = List.copyOf(distinct);
        distinct.removeIf(prefix -> all.stream().anyMatch(other -> other != prefix && Bytes.startsWith(prefix, other)));
        byte[][] prefixes = distinct.toArray(new byte[0][]);
        Filter filter = prefixes.length == 1
            ? new ColumnPrefixFilter(prefixes[0]) : new MultipleColumnPrefixFilter(prefixes);
        return choice(filter, show(prefixes), Trait.SEEKS_COLUMNS, Trait.KEEPS_SOME_CELLS);
    }

    private Choice columnRange() {
        Filter filter = new ColumnRangeFilter(dice.oneIn(4) ? null : dice.qualifier(), dice.oneIn(2), dice.oneIn(4)
            ? null : dice.qualifier(), dice.oneIn(2));
        return choice(filter, filter.toString().replace("ColumnRangeFilter ", ""), Trait.SEEKS_COLUMNS,
            Trait.KEEPS_SOME_CELLS);
    }

    private Choice pagination() {
        int limit = dice.below(5);
        if (dice.oneIn(2)) {
            int offset = dice.below(4);
            return choice(new ColumnPaginationFilter(limit, offset), limit + ", " + offset, Trait.REMEMBERS_CELLS,
                Trait.KEEPS_SOME_CELLS);
        }
        byte[] first = dice.qualifier();
        return choice(new ColumnPaginationFilter(limit, first), limit + ", " + show(first), Trait.REMEMBERS_CELLS,
            Trait.SEEKS_COLUMNS, Trait.KEEPS_SOME_CELLS);
    }

    private Choice timestamps() {
        List<Long> stamps = Stream.generate(dice::timestamp).limit(dice.below(8)).toList();
        String text = stamps.stream().map(Operation::showTime).collect(Collectors.joining(", "));
        // Steer: with can_hint, HBase seeks past delete markers and surplus versions, and so returns dead cells.
        return choice(new TimestampsFilter(stamps), text, Trait.KEEPS_SOME_CELLS);
    }

    @SuppressWarnings("deprecation")
    private Choice simple() {
        int count = dice.below(6);
        boolean flag = dice.oneIn(2);
        byte[] row = dice.bound();
        TreeSet<byte[]> qualifiers = qualifiers();
        return switch (dice.below(7)) {
            case 0 -> choice(new KeyOnlyFilter(flag), "" + flag);
            case 1 -> choice(new FirstKeyOnlyFilter(), "", Trait.REMEMBERS_CELLS, Trait.KEEPS_SOME_CELLS);
            case 2 -> choice(new FirstKeyValueMatchingQualifiersFilter(qualifiers),
                show(qualifiers.toArray(new byte[0][])), Trait.REMEMBERS_CELLS, Trait.KEEPS_SOME_CELLS);
            case 3 -> choice(new InclusiveStopFilter(row), show(row), Trait.STOP_ROW, Trait.KEEPS_SOME_CELLS);
            case 4 -> choice(new PageFilter(count), "" + count, Trait.REMEMBERS_ROWS);
            case 5 -> choice(new ColumnCountGetFilter(count), "" + count, Trait.REMEMBERS_CELLS, Trait.REMEMBERS_ROWS,
                Trait.KEEPS_SOME_CELLS);
            default -> choice(new RandomRowFilter(flag ? 1 : 0), flag ? "1" : "0");
        };
    }
}
