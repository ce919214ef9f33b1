/* Prints every key of a table, one to a line, by following pages from the first or, with --backward, from the
 * last. The output is that of `LC_ALL=C sort`, or of `LC_ALL=C sort -r`.
 *
 *     page_words HOST:PORT TABLE [--backward]
 */
#include <stdio.h>
#include <string.h>

#include "basalt.h"

enum {
    PAGE_SIZE = 1000
};

/* A page's rows are in key order whichever way it was reached. */
static void print_keys(const basalt_page *page, bool backward) {
    for (size_t i = 0; i < page->row_count; i++) {
        basalt_slice key = page->rows[backward ? page->row_count - 1 - i : i].key;
        fwrite(key.data, 1, key.size, stdout);
        putchar('\n');
    }
}

static basalt_status print_pages(basalt_table *table, bool backward, basalt_error *err) {
    basalt_page_request request = {
        .size = PAGE_SIZE, .number = backward ? BASALT_PAGE_LAST : 1, .skip_count = true};
    basalt_page page;
    basalt_status rc = basalt_page_fetch(table, &request, &page, err);
    while (rc == BASALT_OK) {
        print_keys(&page, backward);
        request.number = 0;
        request.after = backward ? NULL : page.next;
        request.before = backward ? page.previous : NULL;
        if (request.after == NULL && request.before == NULL) break;
        basalt_page shown = page; /* It owns the token. */
        rc = basalt_page_fetch(table, &request, &page, err);
        basalt_page_free(&shown);
    }
    basalt_page_free(&page);
    return rc;
}

int main(int argc, char **argv) {
    bool backward = argc == 4 && strcmp(argv[3], "--backward") == 0;
    if (argc != 3 && !backward) {
        fputs("usage: page_words HOST:PORT TABLE [--backward]\n", stderr);
        return 2;
    }
    basalt_error err;
    basalt_client *client;
    basalt_table *table = NULL;
    basalt_status rc = basalt_connect(&(basalt_client_options){.server = argv[1]}, &client, &err);
    if (rc == BASALT_OK) rc = basalt_table_open(client, argv[2], &table, &err);
    if (rc == BASALT_OK) rc = print_pages(table, backward, &err);
    basalt_table_close(table);
    basalt_disconnect(client);
    if (rc != BASALT_OK) fprintf(stderr, "page_words: %s\n", err.message);
    return rc == BASALT_OK && fflush(stdout) == 0 ? 0 : 1;
}
