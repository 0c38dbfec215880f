/* What a database holds besides tables. Both fail for a database that is reached through ODBC. */
#pragma once

#include "db/table.h"

/* The views of a schema (NULL: the default one), in order of name. */
MUST_USE Status db_list_views(Db *db, Arena *arena, const char *schema, DbNameList *names,
                              Error *err);
/* Procedures and functions, in order of name: on PostgreSQL those that the user owns, on MySQL
 * those of the current database, with its name. */
MUST_USE Status db_list_routines(Db *db, Arena *arena, DbNameList *names, Error *err);
