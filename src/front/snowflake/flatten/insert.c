/* Inserts the rows of a large nest as a relay (db/duckdb/relay.h), where the query does nothing but
 * compute a row from each. */
#include "front/snowflake/flatten/nest.h"

DuckSource
nest_source(Arena *arena, const SfNest *nest, const NestPlan *plan)
{
    int count = plan->outputs.count + 1;
    const char **names = NEW_ARRAY(arena, const char *, count);
    DuckType *types = NEW_ARRAY(arena, DuckType, count);
    for (int i = 0; i < count; i++) {
        names[i] = i < plan->outputs.count ? plan->outputs.items[i].name : nest->problems;
        types[i] = duck_type_of(plan->types[i]);
    }
    return (DuckSource){.count = count, .names = names, .types = types};
}

const SfNest *
sf_plain_nest(const SfRelation *relation, const char *list, const char *from)
{
    const SfNest *nest = sf_nest_of(relation);
    bool has_subquery = strstr(list, "SELECT ") || strstr(list, "FROM ");
    return nest && nest->relay.open && !has_subquery &&
                   text_equal(from + strlen(" FROM "), nest->sql)
               ? nest
               : NULL;
}

Status
sf_nest_insert(SfSession *session, const SfNest *nest, SfInsertSql sql, int64_t *inserted,
               Error *err)
{
    const char *at = nest && !session->checking ? strstr(sql.select, nest->sql) : NULL;
    DuckSource *source = NULL;
    if (at && !strstr(at + 1, nest->sql) && duck_relay_helps(session->db))
        TRY(nest->relay.open(nest->relay.state, &source, err));
    if (!source || sql.create)
        TRY(sf_execute(session,
                       sf_format(session, "%s %s%s", sql.create ? sql.create : sql.insert,
                                 sql.select, source || session->checking ? " LIMIT 0" : ""),
                       inserted, err));
    if (!source)
        return OK;
    session->executed = true;
    const char *before =
        sf_format(session, "%s %.*s", sql.insert, (int)(at - sql.select), sql.select);
    return sf_duckdb_outcome(
        session, duck_relay(session->db, source, before, at + strlen(nest->sql), inserted, err),
        err);
}
