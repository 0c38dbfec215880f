/* The fast route from JSON to a nest's rows, for the usual query: FLATTENs of arrays, and scalars
 * read from them. The shredder finds the values without building anything, and each is converted
 * once, for its own level. Whatever is unusual, even a cast that fails, sends the block to the
 * general route, so the two cannot differ. */
#include "base/mem.h"
#include "front/snowflake/stage/scan.h"
#include "json/shred.h"

struct ScanShredder {
    const NestPlan *plan;
    Arena arena, scratch;
    JsonShredder *shredder;
    VariantParser parser;
    int *fields; /* of each output */
};

static bool
can_shred(const SfScan *scan, const NestPlan *plan)
{
    bool can = scan->format.type == SF_JSON && !scan->format.strip_null_values;
    for (int i = 0; i < plan->level_count; i++)
        can &= !plan->levels[i].outer && !plan->levels[i].recursive && plan->levels[i].arrays;
    for (int i = 0; i < plan->outputs.count; i++) {
        const NestOutput *output = &plan->outputs.items[i];
        can &= output->from.part == NEST_INDEX ||
               (output->from.part == NEST_VALUE && !sf_is_semi_structured(output->to.type));
        for (int k = 0; k < output->from.path.count; k++)
            can &= !output->from.path.items[k].any_case;
    }
    return can;
}

static void
add_steps(Arena *arena, JsonPath *to, const VariantPath *path)
{
    for (int i = 0; i < path->count; i++) {
        const VariantStep *step = &path->items[i];
        *LIST_ADD(arena, &to->steps) =
            (JsonStep){step->key.ptr ? PATH_KEY : PATH_INDEX, step->key, step->index};
    }
}

static bool
is_of_document(const NestOrigin *from)
{
    return from->part == NEST_VALUE && (from->level || from->root == SCAN_FIELDS);
}

ScanShredder *
scan_shredder_new(const SfScan *scan, const NestPlan *plan)
{
    if (!can_shred(scan, plan))
        return NULL;
    ScanShredder *own = mem_alloc(sizeof *own);
    *own = (ScanShredder){plan, .parser.allow_duplicates = scan->format.allow_duplicate};
    JsonPlan *wanted = json_plan_new(&own->arena);
    json_plan_note_doubts(wanted);
    for (int i = 0; i < plan->level_count; i++) {
        JsonPath path = {0};
        add_steps(&own->arena, &path, &plan->levels[i].input.path);
        add_steps(&own->arena, &path, &plan->levels[i].path);
        json_plan_add_level(wanted, i, &path, PATH_WILDCARD);
    }
    own->fields = NEW_ARRAY(&own->arena, int, plan->outputs.count);
    for (int i = 0; i < plan->outputs.count; i++) {
        const NestOrigin *from = &plan->outputs.items[i].from;
        JsonPath path = {0};
        add_steps(&own->arena, &path, &from->path);
        if (is_of_document(from))
            own->fields[i] = json_plan_add_field(wanted, from->level, &path);
    }
    own->shredder = json_shredder_new(wanted);
    return own;
}

void
scan_shredder_free(ScanShredder *shredder)
{
    if (!shredder)
        return;
    json_shredder_free(shredder->shredder);
    variant_parser_free(&shredder->parser);
    arena_free(&shredder->arena);
    arena_free(&shredder->scratch);
    free(shredder);
}

void
scan_shredder_reset(ScanShredder *shredder)
{
    json_shredder_reset(shredder->shredder);
    arena_reset(&shredder->scratch);
}

size_t
scan_shredder_add(ScanShredder *shredder, Str text)
{
    JsonFault fault;
    return json_shred_first(shredder->shredder, text, 0, &fault);
}

static bool
parse(ScanShredder *shredder, Str text, Variant *value)
{
    JsonFault fault;
    return variant_parse_first(&shredder->parser, text.ptr, text.ptr + text.len, value, &fault) !=
           NULL;
}

bool
scan_put_variant(Arena *arena, Variant variant, const SfTarget *to, Column *column, size_t row)
{
    Error ignored;
    return sf_variant_put(arena, variant, to, column, row, &ignored) == OK;
}

static bool
convert_cells(ScanShredder *shredder, Arena *arena, const JsonTable *table, int index,
              Column *column)
{
    const SfTarget *to = &shredder->plan->outputs.items[index].to;
    int field = shredder->fields[index];
    memset(column->values, 0, table->count * type_width(column->type));
    for (size_t row = 0; row < table->count; row++) {
        JsonCell cell = json_table_row(table, row)->cells[field];
        Str text = json_cell_text(cell);
        Variant variant;
        if (!text.len)
            column->nulls[row] = true;
        else if (column->type.kind == TYPE_TEXT && *text.ptr == '"' && !cell.escaped)
            column->texts[row] = arena_str(arena, str_slice(text, 1, text.len - 1));
        else if (!scan_put_integer(text, to, column, row) &&
                 !(parse(shredder, text, &variant) &&
                   scan_put_variant(arena, variant, to, column, row)))
            return false;
    }
    return true;
}

/* A value for each row of the output's own level; NULL if one does not convert. */
static Column *
level_column(ScanShredder *shredder, Arena *arena, int index, const Variant *roots)
{
    const NestOutput *output = &shredder->plan->outputs.items[index];
    const JsonTable *table = json_shredder_table(shredder->shredder, output->from.level);
    Column *column = column_new(arena, shredder->plan->types[index], table->count);
    column->nulls = arena_zalloc(arena, table->count);
    if (is_of_document(&output->from))
        return convert_cells(shredder, arena, table, index, column) ? column : NULL;
    for (size_t row = 0; row < table->count; row++) {
        if (output->from.level)
            column->ints[row] = json_table_row(table, row)->index;
        else if (!scan_put_variant(arena, roots[row * SCAN_FIELDS + (size_t)output->from.root],
                                   &output->to, column, row))
            return NULL;
    }
    return column;
}

/* No object was flattened, whose members come in order of key, and none has a key twice. */
static bool
is_plain(ScanShredder *shredder)
{
    for (int level = 1; level <= shredder->plan->level_count; level++) {
        const JsonTable *table = json_shredder_table(shredder->shredder, level);
        for (size_t row = 0; row < table->count; row++)
            if (json_table_row(table, row)->key.len)
                return false;
    }
    size_t count;
    const Str *doubts = json_shredder_doubts(shredder->shredder, &count);
    Variant unused;
    for (size_t i = 0; i < count; i++)
        if (!parse(shredder, doubts[i], &unused))
            return false;
    return true;
}

bool
scan_shredder_rows(ScanShredder *shredder, const Variant *roots, ScanRows *rows)
{
    const NestPlan *plan = shredder->plan;
    if (!is_plain(shredder))
        return false;
    size_t count = json_shredder_table(shredder->shredder, plan->level_count)->count;
    uint32_t *pick =
        RAW_ARRAY(&shredder->scratch, uint32_t, count); /* each row's ancestor at a level */
    for (size_t row = 0; row < count; row++)
        pick[row] = (uint32_t)row;
    for (int level = plan->level_count; level >= 0; level--) {
        for (int i = plan->level_starts[level]; i < plan->level_starts[level + 1]; i++) {
            Column *column = level_column(shredder, &rows->arena, i, roots);
            if (!column)
                return false;
            rows->columns[i] = level == plan->level_count
                                   ? column
                                   : column_gather(&rows->arena, column, pick, count);
        }
        const JsonTable *table = json_shredder_table(shredder->shredder, level);
        for (size_t row = 0; level && row < count; row++)
            pick[row] = json_table_row(table, pick[row])->parent;
    }
    rows->columns[plan->outputs.count] = column_new_null(&rows->arena, TYPE_OF(TYPE_TEXT), count);
    rows->count = count;
    return true;
}
