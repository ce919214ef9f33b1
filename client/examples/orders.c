/* The screens of a customer's order list: page N with its total, next and previous, only the open orders, and
 * the largest first. On its first run it creates the table "orders" and fills it.
 *
 *     orders HOST:PORT
 */
#include <inttypes.h>
#include <stdio.h>

#include "basalt.h"

enum {
    ORDERS_PER_CUSTOMER = 1000,
    PAGE_SIZE = 3,
};

static basalt_status create(basalt_client *client, basalt_error *err) {
    basalt_attribute index = {basalt_text("INDEX.by_amount"),
                              basalt_text("column=o:amount type=decimal direction=desc within=#")};
    basalt_family_schema family = {.name = basalt_text("o")};
    basalt_table_schema schema = {
        .name = "orders",
        .families = &family,
        .family_count = 1,
        .attributes = &index,
        .attribute_count = 1,
    };
    return basalt_create_table(client, &schema, NULL, 0, err);
}

/* The key counts down, so that a customer's newest order comes first. */
static basalt_status start_order(basalt_table *table, const char *customer, int number, basalt_error *err) {
    char key[64];
    char amount[32];
    snprintf(key, sizeof key, "%s#%06d", customer, 999999 - number);
    snprintf(amount, sizeof amount, "%d.%02d", number * 7919 % 500, number * 31 % 100);
    const char *status = number % 4 == 0 ? "open" : "paid";
    basalt_cell cells[] = {basalt_value_cell(basalt_text("o"), basalt_text("amount"), basalt_text(amount)),
                           basalt_value_cell(basalt_text("o"), basalt_text("status"), basalt_text(status))};
    basalt_mutation put = {.row = basalt_text(key), .cells = cells, .cell_count = 2};
    basalt_call *call;
    return basalt_start(table, &(basalt_action){.mutations = &put, .mutation_count = 1}, 1, &call, err);
}

static basalt_status fill(basalt_client *client, basalt_table *table, basalt_error *err) {
    basalt_status rc = BASALT_OK;
    for (int i = 0; rc == BASALT_OK && i < 2 * ORDERS_PER_CUSTOMER; i++) {
        rc = start_order(table, i % 2 == 0 ? "acme" : "globex", i / 2, err);
    }
    for (basalt_call *call; (call = basalt_wait_next(client, -1)) != NULL; basalt_call_free(call)) {
        if (rc == BASALT_OK) rc = basalt_wait(call, err);
    }
    return rc;
}

/* Replaces *page, which may own a token of `request`, and prints it. */
static basalt_status show(basalt_table *table, const char *title, basalt_page_request request,
                          basalt_page *page, basalt_error *err) {
    request.scan.prefix = basalt_text("acme#");
    request.size = PAGE_SIZE;
    basalt_page shown = *page;
    basalt_status rc = basalt_page_fetch(table, &request, page, err);
    basalt_page_free(&shown);
    if (rc != BASALT_OK) return rc;

    printf("%s: page %" PRIu64 " of %" PRIu64 ", %" PRIu64 " orders\n", title, page->number, page->pages,
           page->total);
    for (const basalt_row *row = page->rows; row < page->rows + page->row_count; row++) {
        printf("  %.*s", (int)row->key.size, (const char *)row->key.data);
        for (size_t i = 0; i < row->cell_count; i++) {
            printf("  %6.*s", (int)row->cells[i].value.size, (const char *)row->cells[i].value.data);
        }
        putchar('\n');
    }
    return BASALT_OK;
}

static basalt_status browse(basalt_table *table, basalt_error *err) {
    basalt_page_request only_open = {
        .scan.select.filter =
            basalt_text("SingleColumnValueFilter('o', 'status', =, 'binary:open', true, true)"),
        .number = BASALT_PAGE_LAST,
    };
    basalt_page page = {0};
    basalt_status rc = show(table, "All", (basalt_page_request){.number = 37}, &page, err);
    if (rc == BASALT_OK) rc = show(table, "Next", (basalt_page_request){.after = page.next}, &page, err);
    if (rc == BASALT_OK)
        rc = show(table, "Previous", (basalt_page_request){.before = page.previous}, &page, err);
    if (rc == BASALT_OK) rc = show(table, "Open", only_open, &page, err);
    if (rc == BASALT_OK) rc = show(table, "Largest", (basalt_page_request){.order = "by_amount"}, &page, err);
    basalt_page_free(&page);
    return rc;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: orders HOST:PORT\n", stderr);
        return 2;
    }
    basalt_error err;
    basalt_client *client;
    basalt_table *table = NULL;
    basalt_status rc = basalt_connect(&(basalt_client_options){.server = argv[1]}, &client, &err);
    if (rc == BASALT_OK) rc = basalt_table_open(client, "orders", &table, &err);
    if (rc == BASALT_OK) rc = create(client, &err);
    if (rc == BASALT_OK) rc = fill(client, table, &err);
    if (rc == BASALT_OK || rc == BASALT_TABLE_EXISTS) rc = browse(table, &err);
    basalt_table_close(table);
    basalt_disconnect(client);
    if (rc != BASALT_OK) fprintf(stderr, "orders: %s\n", err.message);
    return rc == BASALT_OK ? 0 : 1;
}
