/* Recognises statements so plain that running one for each row is just a lookup or a load. Names
 * are as written, without their quotes: the caller must still find them in the table. */
#pragma once

#include "db/table.h"

typedef struct {
    DbName table;
    TextList columns; /* none stands for all */
    TextList marked;  /* in a SELECT, the column that each question mark must equal */
    int mark_count;
} PlainSql;

/* SELECT * | column [AS name], ... FROM table WHERE column = ? [AND column = ?]... */
bool plain_sql_select(const DbDriver *driver, Arena *arena, const char *sql, PlainSql *plain);
/* INSERT INTO table [(column, ...)] VALUES (?, ...) */
bool plain_sql_insert(const DbDriver *driver, Arena *arena, const char *sql, PlainSql *plain);
/* The indexes of those columns of the table, or of all if there are none. False if one is missing.
 */
bool plain_sql_columns(Arena *arena, const DbTable *table, const TextList *names, IntList *columns);
