/* samovar init: writes the files of packaging/starter, or none of them. */
#include "base/embed.h"
#include "base/file.h"
#include "cli/cli.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

EMBED_TEXT(starter_orders, "starter/data/orders.jsonl");
EMBED_TEXT(starter_load, "starter/load.yml");
EMBED_TEXT(starter_report, "starter/report.yml");
EMBED_TEXT(starter_nightly, "starter/nightly.yml");

static const Pair files[] = {
    {"data/orders.jsonl", starter_orders},
    {"load.yml", starter_load},
    {"report.yml", starter_report},
    {"nightly.yml", starter_nightly},
};

static Status
write_new(const char *path, const char *content, Error *err)
{
    TRY(file_make_parent(path, err));
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_system(err, "cannot create %s", path);
    Status st = file_write(fd, path, str_of(content), err);
    if (close(fd) != 0 && st == OK)
        st = error_system(err, "cannot write %s", path);
    if (st != OK)
        unlink(path);
    return st;
}

static Status
init(Cli *cli, Error *err)
{
    const char *folder = cli->operands.count ? cli->operands.items[0] : ".";
    if (!*folder)
        return error_set(err, ERR_USAGE, "the folder's name is empty");
    const char *paths[COUNT_OF(files)];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        paths[i] = arena_printf(cli->arena, "%s/%s", folder, files[i].name);
        struct stat found;
        if (lstat(paths[i], &found) == 0)
            return error_set(err, ERR_USAGE,
                             "%s exists, so nothing was written; name another folder", paths[i]);
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Status st = write_new(paths[i], files[i].value, err);
        if (st == OK)
            continue;
        while (i > 0)
            unlink(paths[--i]);
        return st;
    }
    if (!cli->settings.quiet)
        log_line("Wrote a starter project to %s; there, try:\n"
                 "  samovar run nightly.yml    # loads the orders into a star, and reports on it\n"
                 "  samovar serve              # shows the same files in the designer",
                 text_equal(folder, ".") ? "this folder" : folder);
    return OK;
}

const Command command_init = {
    .name = "init",
    .usage = "[FOLDER]",
    .help = "Writes a starter project that runs. It overwrites nothing.",
    .max_operands = 1,
    .run = init,
};
