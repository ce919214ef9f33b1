import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;

/** Something to ask of both servers, and how it reads in a report. An answer is lines of text. */
record Operation(String text, Call call) {
    interface Call {
        List<String> run(Table table, Admin admin) throws IOException, InterruptedException;
    }

    List<String> answer(Table table, Admin admin) throws InterruptedException {
        try {
            return call.run(table, admin);
        } catch (IOException failure) {
            return List.of(showOutcome(failure), "! " + failure.toString().lines().findFirst().orElse(""));
        }
    }

    /** Lines that start with "!" give the wording of an error, in which the servers are free to differ. */
    static List<String> comparable(List<String> answer) {
        return answer.stream().filter(line -> !line.startsWith("!")).toList();
    }

    static String quote(byte[] bytes) {
        return "'" + Bytes.toStringBinary(bytes) + "'";
    }

    static String showTime(long timestamp) {
        if (timestamp == Long.MAX_VALUE) {
            return "latest";
        }
        if (timestamp >= Dice.START) {
            return "now";
        }
        return timestamp >= Dice.RECENT ? "recent+" + (timestamp - Dice.RECENT) : Long.toString(timestamp);
    }

    static String show(TimeRange range) {
        return range.isAllTime() ? "" : " in [" + showTime(range.getMin()) + ", " + showTime(range.getMax()) + ")";
    }

    static String show(Cell cell) {
        String column = Bytes.toStringBinary(CellUtil.cloneFamily(cell)) + ":"
            + Bytes.toStringBinary(CellUtil.cloneQualifier(cell)) + "@" + showTime(cell.getTimestamp());
        KeyValue.Type type = KeyValue.Type.codeToType(cell.getType().getCode());
        return column + (type == KeyValue.Type.Put ? "=" + quote(CellUtil.cloneValue(cell)) : "/" + type);
    }

    static String show(Result result) {
        if (result.getExists() != null) {
            return "exists " + result.getExists();
        }
        if (result.isEmpty()) {
            return "nothing";
        }
        return "row " + quote(result.getRow()) + " "
            + Arrays.stream(result.rawCells()).map(Operation::show).collect(Collectors.joining(" "));
    }

    /** Steer: HBase leaves the cells of several increments and appends unsorted, so that Result cannot find them. */
    private static Result sorted(Result result) {
        if (result == null || result.isEmpty()) {
            return result;
        }
        return Result.create(Arrays.stream(result.rawCells()).sorted(CellComparator.getInstance()::compareQualifiers)
            .toList());
    }

    static String showOutcome(Object outcome) {
        if (outcome instanceof CheckAndMutateResult checked) {
            return checked.isSuccess() + " " + showOutcome(sorted(checked.getResult()));
        }
        if (outcome instanceof Result result) {
            return show(result);
        }
        return outcome == null ? "nothing" : "error";
    }

    static List<String> showAll(Iterable<?> outcomes) {
        List<String> lines = new ArrayList<>();
        outcomes.forEach(outcome -> lines.add(showOutcome(outcome)));
        return lines;
    }
}
