/* samovar run. */
#include "base/suggest.h"
#include "cli/spark.h"

static bool
mentions(const Node *node, const char *name)
{
    for (const char *at = node->text; at && (at = strstr(at, "${")); at += 2)
        if (str_equal((Str){at + 2, strcspn(at + 2, "}!?")}, str_of(name)))
            return true;
    for (int i = 0; i < node->child.count; i++)
        if (mentions(node->child.items[i], name))
            return true;
    return false;
}

/* A misspelt -p would leave the default in force, and the run would look right. */
static Status
refuse_misspelt_parameters(const Cli *cli, const Node *document, Error *err)
{
    const PairList *given = &cli->settings.scope->variables;
    const Node *declared = node_get(document, "params");
    for (int i = 0; declared && declared->kind == NODE_MAP && i < given->count; i++) {
        const char *name = given->items[i].name;
        if (node_get(declared, name) || mentions(document, name))
            continue;
        Suggestion guess = suggest_for(name);
        for (int j = 0; j < declared->child.count; j++)
            suggest_offer(&guess, declared->child.items[j]->key);
        error_format(err, "%s has no parameter '%s'", document->file, name);
        suggest_append(&guess, err);
        return ERR_USAGE;
    }
    return OK;
}

static Status
run_file(Cli *cli, Error *err)
{
    Node *document = NULL;
    const Front *front = NULL;
    Status st = cli_load(cli, cli->operands.items[0], &front, &document, err);
    if (cli_flag(cli, "spark") &&
        (front == &front_snowflake || (st == OK && document_is_job(document))))
        return error_set(err, ERR_USAGE,
                         "--spark takes a pipeline, and %s is a job or a script; run it without, "
                         "or give each of its pipelines to --spark",
                         cli->operands.items[0]);
    if (front == &front_snowflake)
        return command_sql.run(cli, err);
    TRY(st);
    if (front == &front_native)
        TRY(refuse_misspelt_parameters(cli, document, err));
    return cli_run_document(cli, document, err);
}

const Command command_run = {
    .name = "run",
    .usage = "FILE",
    .help = "Runs a pipeline or a job, in any supported format.",
    .min_operands = 1,
    .max_operands = 1,
    .flags = (const Flag[]){{"once", 0, NULL, "start a job now, and once, whatever its schedule"},
                            FLAGS_OF_DIALECTS,
                            FLAG_FORMAT,
                            {"spark", 0, "MASTER", "run a pipeline on that Spark cluster"},
                            FLAGS_OF_SPARK,
                            {0}},
    .run = run_file,
};
