/* Lists the registries of steps and entries, and knows the types of other products. */
#include "front/kettle/types.h"

#include "front/kettle/file.h"

#include <stdlib.h>
#include <strings.h>

static int
compare_ids(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static void
add_row(Buf *out, const char *title, const char **ids, size_t count)
{
    qsort((void *)ids, count, sizeof *ids, compare_ids);
    buf_printf(out, "| %s | ", title);
    for (size_t i = 0; i < count; i++)
        buf_printf(out, "%s`%s`", i ? ", " : "", ids[i]);
    buf_add_text(out, " |\n");
}

void
kettle_print_types(Buf *out)
{
    const char *steps[] = {
#define KETTLE_STEP(type, function, traits) type,
#include "front/kettle/steps.def"
#undef KETTLE_STEP
    };
    const char *entries[] = {
#define KETTLE_ENTRY(type, function) type,
#include "front/kettle/entries.def"
#undef KETTLE_ENTRY
    };
    buf_add_text(out, "| kind | types, as in the file's `<type>` |\n|---|---|\n");
    add_row(out, "steps", steps, COUNT_OF(steps));
    add_row(out, "job entries", entries, COUNT_OF(entries));
}

const char *
kettle_type_excuse(Arena *arena, const char *type)
{
    /* By how their ids start. */
    static const Pair products[] = {
        {"Hadoop", "Hadoop"},
        {"HBase", "Hadoop"},
        {"Sqoop", "Hadoop"},
        {"Oozie", "Hadoop"},
        {"Mondrian", "Mondrian"},
        {"OlapInput", "an OLAP server"},
        {"Palo", "Palo"},
        {"PentahoReporting", "Pentaho Reporting"},
        {"AutoDoc", "Pentaho Reporting"},
        {"TypeExitGoogleAnalytics", "Google Analytics"},
        {"Weka", "Weka"},
        {"Neo4j", "Neo4j"},
        {"MarkLogic", "MarkLogic"},
        {"Cassandra", "Cassandra"},
        {"SSTable", "Cassandra"},
        {"GIS", "a GIS plugin"},
        {"SetSRS", "a GIS plugin"},
        {"ShapeFile", "a GIS plugin"},
        {"Kafka", "Kafka"},
        {"MQTT", "an MQTT broker"},
        {"Salesforce", "Salesforce"},
        {"SapInput", "SAP"},
        {"Access", "Microsoft Access"},
        {"ElasticSearch", "Elasticsearch"},
        {"CouchDb", "CouchDB"},
        {"Redis", "Redis"},
        {"CiviCrm", "CiviCRM"},
        {"Jare_", "the JaRE rule engine"},
        {"RuleExecutor", "Drools"},
        {"RuleAccumulator", "Drools"},
        {"GetSlave", "Carte"},
        {"Socket", "Carte"},
        {"GetRepositoryNames", "a Pentaho repository"},
        {"CONNECTED_TO_REPOSITORY", "a Pentaho repository"},
    };
    for (size_t i = 0; i < COUNT_OF(products); i++)
        if (strncasecmp(type, products[i].name, strlen(products[i].name)) == 0)
            return arena_printf(arena, ": it is tied to %s, so keep this file in Kettle",
                                products[i].value);
    return "";
}
