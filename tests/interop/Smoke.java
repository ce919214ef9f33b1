import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/** The life of a table, through the stock client with its default settings. */
public final class Smoke {
  private static final TableName NAME = TableName.valueOf("smoke");
  private static final byte[] FAMILY = Bytes.toBytes("f");
  private static final byte[] QUALIFIER = Bytes.toBytes("q");

  private Smoke() {}

  private static void expect(String what, Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new AssertionError(what + ": expected " + expected + ", but got " + actual);
    }
    System.out.println("ok " + what);
  }

  private static List<String> keys(Table table, Scan scan) throws IOException {
    List<String> keys = new ArrayList<>();
    try (ResultScanner scanner = table.getScanner(scan)) {
      for (Result row : scanner) {
        keys.add(Bytes.toString(row.getRow()));
      }
    }
    return keys;
  }

  private static void writeAndRead(Table table) throws IOException {
    for (String key : List.of("m", "z", "a", "n")) {
      table.put(new Put(Bytes.toBytes(key)).addColumn(FAMILY, QUALIFIER, Bytes.toBytes("value " + key)));
    }
    Result row = table.get(new Get(Bytes.toBytes("n")));
    expect("get", "value n", Bytes.toString(row.getValue(FAMILY, QUALIFIER)));
    expect("get of a missing row", true, table.get(new Get(Bytes.toBytes("b"))).isEmpty());
    expect("scan", List.of("a", "m", "n", "z"), keys(table, new Scan()));
    expect("reversed scan", List.of("z", "n", "m", "a"), keys(table, new Scan().setReversed(true)));
  }

  public static void main(String[] arguments) throws IOException {
    try (Connection connection = ConnectionFactory.createConnection();
        Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(NAME).setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY)).build(),
          new byte[][] {Bytes.toBytes("m")});
      expect("create", 2, admin.getRegions(NAME).size());
      try (Table table = connection.getTable(NAME)) {
        writeAndRead(table);
      }
      admin.disableTable(NAME);
      admin.deleteTable(NAME);
      expect("drop", false, admin.tableExists(NAME));
    }
  }
}
