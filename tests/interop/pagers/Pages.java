import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.PageFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.util.Bytes;

/** Pages the tables that ../paging makes, with the blocking client and the asynchronous one. */
public final class Pages {
  private static final TableName PAGED = TableName.valueOf("paged");
  private static final byte[] PAGE = toBytes(".page");

  private interface Client {
    ResultScanner open(Scan scan) throws IOException;
  }

  private record Page(Result summary, List<String> keys) {
    String figures() {
      return Pages.figures(summary);
    }
  }

  private Pages() {}

  private static void expect(String what, Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new AssertionError(what + ": expected " + expected + ", but got " + actual);
    }
    System.out.println("ok " + what);
  }

  private static String field(Result summary, String name) {
    return Bytes.toString(summary.getValue(PAGE, toBytes(name)));
  }

  private static String figures(Result summary) {
    return "page %s of %s, from %s of %s"
        .formatted(
            field(summary, "number"), field(summary, "pages"), field(summary, "offset"), field(summary, "total"));
  }

  private static List<String> keys(int... numbers) {
    return IntStream.of(numbers).mapToObj("k%03d"::formatted).toList();
  }

  private static Page fetch(Client client, Scan scan, String... options) throws IOException {
    for (String option : options) {
      scan.addColumn(PAGE, toBytes(option));
    }
    try (ResultScanner scanner = client.open(scan)) {
      Page page = new Page(scanner.next(), new ArrayList<>());
      for (Result row = scanner.next(); row != null; row = scanner.next()) {
        page.keys.add(Bytes.toString(row.getRow()));
      }
      return page;
    }
  }

  private static void expectRefusal(String words, Client client, Scan scan, String option) {
    String outcome = "no refusal";
    try {
      fetch(client, scan, option);
    } catch (IOException refusal) {
      outcome = refusal.toString().contains(words) ? words : refusal.toString();
    }
    expect("refusal of " + words, words, outcome);
  }

  private static List<String> followTokens(Client client, Scan scan) throws IOException {
    List<String> keys = new ArrayList<>();
    for (String place = "number=1"; place != null; ) {
      Page page = fetch(client, new Scan(scan), "size=7", place);
      keys.addAll(page.keys);
      String next = field(page.summary, "next");
      place = next == null ? null : "after=" + next;
    }
    return keys;
  }

  private static void pageRows(Client client) throws IOException {
    Page page = fetch(client, new Scan(), "number=8", "size=4");
    expect("page across regions", keys(28, 29, 30, 31), page.keys);
    expect("its figures", "page 8 of 25, from 28 of 100", page.figures());
    page = fetch(client, new Scan(), "size=2", "before=" + field(page.summary, "previous"));
    expect("previous page", keys(26, 27), page.keys);

    Scan backward = new Scan().withStartRow(toBytes("k062"), false).withStopRow(toBytes("k010")).setReversed(true);
    page = fetch(client, backward.setCaching(1).setAllowPartialResults(true), "size=4");
    expect("reversed range, a row at a time", keys(61, 60, 59, 58), page.keys);
    expect("its figures", "page 1 of 13, from 0 of 51", page.figures());

    expect("index order", keys(0, 73, 46), fetch(client, new Scan(), "order=by_amount", "size=3").keys);
    Scan filtered =
        new Scan()
            .setFilter(
                new SingleColumnValueFilter(toBytes("o"), toBytes("amount"), CompareOperator.EQUAL, toBytes("1")));
    expect("filter", keys(73), fetch(client, filtered, "number=last").keys);
    expect("empty page", "page 1 of 0, from 0 of 0", fetch(client, new Scan(), "prefix=x").figures());
    expect("tokens", keys(IntStream.range(0, 100).toArray()), followTokens(client, new Scan().setCaching(3)));
    expect(
        "tokens, reversed",
        keys(IntStream.range(0, 100).map(n -> 99 - n).toArray()),
        followTokens(client, new Scan().setReversed(true).setMaxResultSize(1)));

    expectRefusal("colour", client, new Scan(), "colour=red");
    expectRefusal("limit", client, new Scan().setLimit(5), "size=5");
    expectRefusal("batch", client, new Scan().setBatch(5), "size=5");
    expectRefusal("PageFilter", client, new Scan().setFilter(new PageFilter(5)), "size=5");
  }

  private static void checkColumns(Result row) {
    expect("page of columns", "page 4 of 7, from 9 of 20", figures(row));
    expect("column before the summary", true, row.containsColumn(toBytes("#"), toBytes("c9")));
    expect("column after the summary", true, row.containsColumn(toBytes("o"), toBytes("c1")));
    expect("column of the next page", false, row.containsColumn(toBytes("o"), toBytes("c2")));
  }

  public static void main(String[] arguments) throws IOException, InterruptedException, ExecutionException {
    TableName wideName = TableName.valueOf("wide");
    Get columns = new Get(toBytes("w")).addColumn(PAGE, toBytes("size=3")).addColumn(PAGE, toBytes("number=4"));
    try (Connection connection = ConnectionFactory.createConnection();
        Table paged = connection.getTable(PAGED);
        Table wide = connection.getTable(wideName)) {
      pageRows(paged::getScanner);
      checkColumns(wide.get(columns));
      checkColumns(wide.get(List.of(columns, columns))[1]);
    }
    try (AsyncConnection connection = ConnectionFactory.createAsyncConnection().get()) {
      pageRows(connection.getTable(PAGED)::getScanner);
      checkColumns(connection.getTable(wideName).get(columns).get());
    }
  }
}
