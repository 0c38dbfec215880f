/* The files that Kettle steps read and write, as options of file_feed.h and file_sink.h.
 *
 *     Node *reader = kettle_add(step, "read_xml", NULL);
 *     if (from_field)
 *         kettle_files_from_field(reader, field, true);
 *     else
 *         kettle_files_listed(step, reader, setting_find(step->settings, "file"));
 *     ...
 *     kettle_file_facts(step, step->settings, "source_file()");
 */
#pragma once

#include "front/kettle/step.h"

/* Refuses the file if the name, as written, is a URL that cannot be read, such as zip:... */
void kettle_require_local(KettleStep *step, const char *name);

/* Reads the repeated name, filemask, exclude_filemask, file_required and include_subfolders under
 * `list`, as the reader's `files`. A file that is not required may be missing. */
void kettle_files_listed(KettleStep *step, Node *reader, const Setting *list);
/* Makes the reader take its files from a column of its main input. With `keep`, that input's
 * columns come first in each row. The step type needs INPUT_OPTIONAL and file_feed_take. */
void kettle_files_from_field(Node *reader, const char *column, bool keep);

/* Appends what one of our functions says of the file at the expression `path`; its root's URI if
 * `function` is NULL. `length` may be 0. */
void kettle_append_file_fact(Node *columns, const char *name, const char *function,
                             const char *path, int length);
/* Adds a compute step with the fields that shortFileFieldName, extensionFieldName, pathFieldName,
 * sizeFieldName, hiddenFieldName, lastModificationTimeFieldName, uriNameFieldName and
 * rootUriNameFieldName under `from` ask for, if any. `path` is an expression. */
void kettle_file_facts(KettleStep *step, const Setting *from, const char *path);

/* The parts of an output file's name, ready for the document. */
typedef struct {
    const char *name, *extension;
    const char *time_pattern; /* stands in for the next two */
    bool add_date, add_time, add_copy_number;
} KettleOutputName;

/* Reads name, extention, add_date, add_time, SpecifyFormat, date_time_format and split under
 * `file`. Where a step spells them otherwise, fill the struct yourself. */
KettleOutputName kettle_output_name_read(KettleStep *step, const Setting *file);
/* The path. `part`, such as "_{}" for a writer that splits, goes before the extension. */
const char *kettle_output_path(KettleStep *step, const KettleOutputName *name, const char *part);

/* Adds a column that numbers the rows from 1, or those of each file that was read. */
void kettle_add_row_number(KettleStep *step, const char *name, bool is_by_file);
/* Passes on only so many rows; all if it is not positive. */
void kettle_add_limit(KettleStep *step, int64_t rows);
/* Adds a column with the full path of each row's file. */
void kettle_add_file_column(KettleStep *step, const char *name, int length);
/* Gives NULLs in those columns the value of the row before. */
void kettle_add_repeats(KettleStep *step, TextList names);
