/* Reads the options for a cluster, and serves its tasks. */
#include "cli/spark.h"

#include "cluster/task.h"

Status
cli_cluster_options(const Cli *cli, ClusterOptions *options, Error *err)
{
    const char *folder = cli_flag(cli, "spark-folder");
    *options = (ClusterOptions){.master = cli_flag(cli, "spark"),
                                .folder = folder ? folder : ".",
                                .has_memory_limit = cli_flag(cli, "memory") != NULL};
    for (int i = 0; i < cli->flags.count; i++) {
        Pair flag = cli->flags.items[i];
        if (!options->master && text_is_among(flag.name, "spark-folder spark-conf split-size"))
            return error_set(err, ERR_USAGE, "--%s needs --spark", flag.name);
        if (text_equal(flag.name, "spark-conf"))
            *LIST_ADD(cli->arena, &options->settings) = flag.value;
    }
    size_t split_bytes = 64 << 20;
    TRY(cli_flag_size(cli, "split-size", "1K", &split_bytes, err));
    options->split_bytes = (int64_t)split_bytes;
    return OK;
}

static Status
serve_task(Cli *cli, Error *err)
{
    return task_serve(cli->arena, &cli->settings, err);
}

const Command command_task = {
    .name = "task",
    .usage = "",
    .help = "Does one task of `run --spark`.",
    .run = serve_task,
};
