/* Results. Rows never change once made; a list of files is copied when a sharer changes it. */
#include "engine/result.h"

#include "base/file.h"
#include "base/mem.h"
#include "data/cast.h"

#include <search.h>

struct ResultFiles {
    Arena arena;
    ResultFileList list;
    void *paths; /* a search tree */
    atomic_int users;
};

Result
result_copy(const Result *from)
{
    if (from->rows)
        from->rows->users++;
    if (from->files)
        from->files->users++;
    return *from;
}

void
result_free(Result *result)
{
    result_set_rows(result, NULL);
    result_clear_files(result);
    *result = (Result){0};
}

static void
own_text(Arena *arena, const char **text)
{
    *text = *text ? arena_text(arena, str_of(*text)) : NULL;
}

ResultRows *
result_rows_new(const Schema *schema, Budget *budget)
{
    ResultRows *rows = mem_zalloc(sizeof *rows);
    rows->schema = schema_copy(&rows->arena, schema);
    rows->spool = spool_new(budget);
    rows->users = 1;
    for (int i = 0; i < schema->count; i++) {
        Field *field = &rows->schema.items[i];
        Format *format = &field->format;
        const char **texts[] = {&field->name,      &format->mask,         &format->timezone,
                                &format->locale,   &format->decimal_mark, &format->group_mark,
                                &format->currency, &format->default_date};
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            own_text(&rows->arena, texts[j]);
    }
    return rows;
}

void
result_set_rows(Result *result, ResultRows *rows)
{
    ResultRows *old = result->rows;
    result->rows = rows;
    if (!old || --old->users)
        return;
    spool_free(old->spool);
    arena_free(&old->arena);
    free(old);
}

void
result_share_rows(Result *result, const Result *from)
{
    if (from->rows)
        from->rows->users++;
    result_set_rows(result, from->rows);
}

size_t
result_row_count(const Result *result)
{
    return result->rows ? spool_row_count(result->rows->spool) : 0;
}

Status
result_cell_text(Arena *arena, const Field *field, Batch *batch, int column, size_t row,
                 const char **text, Error *err)
{
    Value value = column_get(batch_column(batch, column), row);
    if (!value.null && field->type.kind != TYPE_TEXT) {
        const Cast *cast = NULL;
        TRY(cast_new(arena, field->type, TYPE_OF(TYPE_TEXT), &field->format, &cast, err));
        TRY(cast_value(cast, arena, value, &value, err));
    }
    if (!value.null && value.text.len && memchr(value.text.ptr, 0, value.text.len))
        return error_set(err, ERR_RUN,
                         "'%s' holds a NUL character, which no argument or variable can",
                         SHOW(value.text));
    *text = value.null ? "" : arena_text(arena, value.text);
    return OK;
}

ResultFileList
result_files(const Result *result)
{
    return result->files ? result->files->list : (ResultFileList){0};
}

static int
compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void
append_file(ResultFiles *files, ResultFile file)
{
    own_text(&files->arena, &file.path);
    own_text(&files->arena, &file.kind);
    own_text(&files->arena, &file.origin);
    if (!tsearch(file.path, &files->paths, compare_paths))
        mem_exhausted();
    *LIST_ADD(&files->arena, &files->list) = file;
}

bool
result_has_file(const Result *result, const char *absolute_path)
{
    return result->files && tfind(absolute_path, &result->files->paths, compare_paths);
}

static void
add_absolute(Result *result, ResultFile file)
{
    if (result_has_file(result, file.path))
        return;
    if (!result->files || result->files->users > 1) {
        ResultFiles *own = mem_zalloc(sizeof *own);
        own->users = 1;
        ResultFileList shared = result_files(result);
        for (int i = 0; i < shared.count; i++)
            append_file(own, shared.items[i]);
        result_clear_files(result);
        result->files = own;
    }
    append_file(result->files, file);
}

void
result_add_file(Result *result, const char *path, const char *kind, const char *origin)
{
    Arena arena = {0};
    path = file_absolute_path(&arena, str_of(path));
    add_absolute(result, (ResultFile){path, kind ? kind : "general", origin});
    arena_free(&arena);
}

void
result_add_files(Result *result, const Result *from)
{
    ResultFileList files = result_files(from);
    for (int i = 0; i < files.count; i++)
        add_absolute(result, files.items[i]);
}

static void
keep_path(void *path)
{
}

void
result_clear_files(Result *result)
{
    ResultFiles *old = result->files;
    result->files = NULL;
    if (!old || --old->users)
        return;
    tdestroy(old->paths, keep_path);
    arena_free(&old->arena);
    free(old);
}
