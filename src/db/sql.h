/* SQL text in a driver's dialect. Names and values that users wrote go through here, so that they
 * stay names and values. Each function adds to `sql`. */
#pragma once

#include "base/buf.h"
#include "db/table.h"

void db_sql_identifier(const Db *db, Buf *sql, const char *name);
void db_sql_table(const Db *db, Buf *sql, DbName name);
/* The listed columns (all, if NULL) with commas between, each after `alias.` if there is one. */
void db_sql_columns(const Db *db, Buf *sql, const char *alias, const DbTable *table,
                    const IntList *columns);
void db_sql_literal(const Db *db, Buf *sql, Type type, Value value);
/* `number` counts from 1. */
void db_sql_placeholder(const Db *db, Buf *sql, int number);
/* `left.column` equals `right.column`, or both are NULL. */
void db_sql_same(const Db *db, Buf *sql, const char *left, const char *right, const char *column);

/* The same as text in the arena, for use with printf. */
const char *db_quoted(const Db *db, Arena *arena, const char *name);
const char *db_quoted_table(const Db *db, Arena *arena, DbName name);

/* Takes a word, a quoted text or one other character. False at the end. */
bool db_sql_next_token(const DbDriver *driver, const char **at, Str *token);
/* Cuts a script at the semicolons outside quotes, comments and the bodies of routines, leaving out
 * empty statements. */
TextList db_sql_split(const DbDriver *driver, Arena *arena, const char *script);
#define DB_QUERY_WORDS                                                                             \
    "( select from with values table describe show summarize explain pivot unpivot"
#define DB_TRANSACTION_WORDS "begin start commit end rollback abort"
/* Whether the statement's first word is one of `words`, which have spaces between. */
bool db_sql_starts_with(const DbDriver *driver, const char *statement, const char *words);
/* Whether the statement surely changes nothing. */
bool db_sql_only_reads(const DbDriver *driver, const char *statement);
/* The parts of the first list in brackets, such as the columns of a CREATE TABLE. */
TextList db_sql_bracketed_parts(const DbDriver *driver, Arena *arena, const char *statement);
/* What follows `word` where it stands outside quotes and comments, or NULL. */
const char *db_sql_after_word(const DbDriver *driver, const char *text, const char *word);
/* Whether the statement has that identifier, quoted or not. */
bool db_sql_mentions(const DbDriver *driver, const char *statement, const char *name);
/* The first question mark outside quotes and comments, or NULL. */
const char *db_sql_find_mark(const DbDriver *driver, const char *sql);
