// Runs the SQL on standard input in an in-memory database, and prints each row and each error.
#include <stdio.h>
#include <string.h>

#include "sqlite3.h"

static int print_row(void *unused, int columns, char **values, char **names) {
    (void)unused, (void)names;
    for (int i = 0; i < columns; i++) printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < columns ? '|' : '\n');
    return 0;
}

int main(void) {
    static char statement[1 << 14];
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) != SQLITE_OK) return 1;
    size_t length = 0;
    while (length + 1 < sizeof statement && fgets(statement + length, sizeof statement - length, stdin)) {
        length = strlen(statement);
        if (!sqlite3_complete(statement)) continue;
        if (sqlite3_exec(database, statement, print_row, NULL, NULL) != SQLITE_OK)
            printf("error: %s\n", sqlite3_errmsg(database));
        length = 0;
    }
    printf("%d rows changed\n", sqlite3_total_changes(database));
    return sqlite3_close(database) != SQLITE_OK || length != 0;
}
