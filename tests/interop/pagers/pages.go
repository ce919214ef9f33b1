// Pages the tables that ../paging makes, with gohbase. The argument is ZooKeeper's address.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

type option = func(hrpc.Call) error

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func expect(what, expected string, actual any) {
	if fmt.Sprint(actual) != expected {
		log.Fatalf("%s: expected %s, but got %v", what, expected, actual)
	}
	fmt.Println("ok", what)
}

func page(options ...string) option {
	return hrpc.Families(map[string][]string{".page": options})
}

func split(result *hrpc.Result) (summary map[string]string, columns []string) {
	summary = map[string]string{}
	for _, cell := range result.Cells {
		if string(cell.Family) == ".page" {
			summary[string(cell.Qualifier)] = string(cell.Value)
		} else {
			columns = append(columns, fmt.Sprintf("%s:%s", cell.Family, cell.Qualifier))
		}
	}
	return summary, columns
}

func open(client gohbase.Client, start string, options ...option) hrpc.Scanner {
	return client.Scan(must(hrpc.NewScanRangeStr(context.Background(), "paged", start, "", options...)))
}

func read(scanner hrpc.Scanner) (summary map[string]string, keys []string) {
	summary, _ = split(must(scanner.Next()))
	for {
		row, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			return summary, keys
		}
		keys = append(keys, string(must(row, err).Cells[0].Row))
	}
}

func main() {
	client := gohbase.NewClient(os.Args[1])
	defer client.Close()

	summary, keys := read(open(client, "", page("number=8", "size=4")))
	expect("page across regions", "[k028 k029 k030 k031]", keys)
	expect("its figures", "[25 28 100]", []string{summary["pages"], summary["offset"], summary["total"]})
	_, keys = read(open(client, "", page("size=3", "after="+summary["next"]), hrpc.NumberOfRows(1)))
	expect("next page, a row at a time", "[k032 k033 k034]", keys)
	summary, keys = read(open(client, "k061", page("size=3"), hrpc.Reversed()))
	expect("reversed page", "[k061 k060 k059 62]", append(keys, summary["total"]))
	_, keys = read(open(client, "", page("size=3", "order=by_amount")))
	expect("index order", "[k000 k073 k046]", keys)
	_, err := open(client, "", page("colour=red")).Next()
	expect("refusal", "true", strings.Contains(fmt.Sprint(err), "colour"))

	get := must(hrpc.NewGetStr(context.Background(), "wide", "w", page("size=3", "number=4")))
	summary, columns := split(must(client.Get(get)))
	expect("page of columns", "[#:c9 o:c0 o:c1 20]", append(columns, summary["total"]))
}
