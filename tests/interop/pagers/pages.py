"""Pages the tables that ../paging makes, with hbase-driver. The argument is ZooKeeper's address."""

import sys

from hbasedriver.client.client import Client
from hbasedriver.client.table import Table
from hbasedriver.operations.get import Get
from hbasedriver.operations.scan import Scan


def expect(what: str, expected: object, actual: object) -> None:
    if actual != expected:
        sys.exit(f"{what}: expected {expected!r}, but got {actual!r}")
    print("ok", what)


def fetch(table: Table, scan: Scan, *options: bytes) -> tuple[dict[bytes, bytes], list[bytes]]:
    for option in options:
        scan.add_family(b".page:" + option)
    with table.scan(scan) as scanner:
        summary, *rows = scanner
    return summary.kv[b".page"], [row.rowkey for row in rows]


def main() -> None:
    client = Client({"hbase.zookeeper.quorum": sys.argv[1]})
    table = client.get_table(b"default", b"paged")
    summary, keys = fetch(table, Scan(), b"number=8", b"size=4")
    expect("page across regions", [b"k028", b"k029", b"k030", b"k031"], keys)
    expect("its figures", [b"25", b"28", b"100"], [summary[name] for name in (b"pages", b"offset", b"total")])
    _, keys = fetch(table, Scan(), b"size=2", b"after=" + summary[b"next"])
    expect("next page", [b"k032", b"k033"], keys)
    _, keys = fetch(table, Scan().add_family(b"o"), b"size=3", b"order=by_amount")
    expect("index order", [b"k000", b"k073", b"k046"], keys)
    summary, keys = fetch(table, Scan(), b"prefix=x")
    expect("empty page", (b"0", []), (summary[b"total"], keys))

    long_prefix = b"prefix=" + b"k" * 20000
    expect("long request", b"0", fetch(table, Scan(), long_prefix)[0][b"total"])

    get = Get(b"w").add_family(b".page:size=3").add_family(b".page:number=last")
    row = client.get_table(b"default", b"wide").get(get)
    expect("page of columns", (b"20", [b"c8", b"c9"]), row and (row.kv[b".page"][b"total"], list(row.kv[b"o"])))


if __name__ == "__main__":
    main()
