/* What a step may ask of its run, outside push and produce. */
#include "engine/internal.h"

#include "base/keyring.h"
#include <inttypes.h>

Schema *
step_output(Step *step)
{
    return &step->ports.items[PORT_MAIN]->schema;
}

Schema *
step_pass_through(Step *step)
{
    *step_output(step) = schema_copy(step->arena, step->inputs.items[0]);
    return step_output(step);
}

int
step_add_port(Step *step, const char *name, const Schema *schema)
{
    Port *port = NEW(step->arena, Port);
    *port = (Port){name, schema_copy(step->arena, schema)};
    *LIST_ADD(step->arena, &step->ports) = port;
    return step->ports.count - 1;
}

Status
step_blame(Step *step, const char *value, Status status, Error *err)
{
    const OptionPlaces *places = &step->plan->places;
    for (int i = 0; status != OK && i < places->count; i++)
        if (places->items[i].value == value)
            vertex_of(step)->blamed = places->items[i].node;
    return status;
}

Status
step_column_of(Step *step, const Schema *schema, const char *name, int *index, Error *err)
{
    return step_blame(step, name, schema_require(schema, name, index, err), err);
}

Status
step_column(Step *step, const char *name, int *index, Error *err)
{
    return step_column_of(step, step->inputs.items[0], name, index, err);
}

Status
step_text_column(Step *step, int input, const char *name, int *index, Error *err)
{
    const Schema *schema = step->inputs.items[input];
    TRY(step_column_of(step, schema, name, index, err));
    Type type = schema->items[*index].type;
    if (type.kind == TYPE_TEXT)
        return OK;
    error_format(err, "the column '%s' must be text, but is %s", name, TYPE_NAME(type));
    return step_blame(step, name, ERR_USAGE, err);
}

Field *
step_add_column(Step *step, const char *name, Type type)
{
    Schema *output = step_output(step);
    return schema_add(step->arena, output, schema_free_name(step->arena, output, name), type);
}

bool
step_port_is_used(const Step *step, int port)
{
    const Hops *out = &vertex_of(step)->out;
    for (int i = 0; i < out->count; i++)
        if (out->items[i]->port == port)
            return true;
    return false;
}

int64_t
step_rows_wanted(const Step *step)
{
    const Hops *out = &vertex_of(step)->out;
    int64_t wanted = 0;
    for (int i = 0; i < out->count; i++) {
        int64_t needed = out->items[i]->to->step.rows_needed;
        wanted = MAX(wanted, needed ? needed : INT64_MAX);
    }
    return wanted ? wanted : INT64_MAX;
}

bool
step_tolerates_errors(const Step *step)
{
    return step->settings->rejects || step->plan->on_error == ON_ERROR_REJECT ||
           step_port_is_used(step, PORT_ERRORS);
}

void *
step_local(const Step *step, int worker)
{
    return vertex_of(step)->tasks[worker]->local;
}

void
step_note(Step *step, const char *format, ...)
{
    Run *run = step->run;
    va_list args;
    va_start(args, format);
    pthread_mutex_lock(&run->lock);
    const char *note = arena_vprintf(&run->shared, format, args);
    *LIST_ADD(&run->shared, &run->notes) = note;
    pthread_mutex_unlock(&run->lock);
    va_end(args);
}

int
run_add_input(Run *run, const char *name, const char *unit)
{
    pthread_mutex_lock(&run->lock);
    InputName input = {keyring_hidden(&run->shared, str_of(name)), unit};
    *LIST_ADD(&run->shared, &run->input_names) = input;
    int number = run->input_names.count; /* from 1, so that origin 0 is unknown */
    pthread_mutex_unlock(&run->lock);
    return number;
}

static InputName
find_input(Run *run, int number)
{
    pthread_mutex_lock(&run->lock);
    bool known = number > 0 && number <= run->input_names.count;
    InputName input = known ? run->input_names.items[number - 1] : (InputName){0};
    pthread_mutex_unlock(&run->lock);
    return input;
}

const char *
run_input_name(Run *run, int input)
{
    return find_input(run, input).name;
}

Moment
run_started_at(const Run *run)
{
    return run->started_at;
}

const char *
run_describe_origin(Run *run, Arena *arena, int64_t origin)
{
    InputName input = find_input(run, origin_input(origin));
    if (!input.name)
        return "";
    return arena_printf(arena, "%s, %s %" PRId64, input.name, input.unit, origin_line(origin));
}

void
step_wait_for(Step *step, const Step *earlier)
{
    *LIST_ADD(step->arena, &((Vertex *)step)->waits) = (const Vertex *)earlier;
}

void
step_never_holds(Step *step)
{
    vertex_of(step)->never_holds = true;
}

void
step_always_holds(Step *step)
{
    vertex_of(step)->always_holds = true;
}

CallFrame *
run_call(Run *run)
{
    return &run->call;
}

void
step_add_result_file(Step *step, const char *path, const char *kind)
{
    CallFrame *call = run_call(step->run);
    pthread_mutex_lock(&call->lock);
    result_add_file(&call->made, path, kind, step->name);
    pthread_mutex_unlock(&call->lock);
}

void
step_remember_file(Step *step, const char *path)
{
    if (step->plan->remember_files && !text_equal(path, "-"))
        step_add_result_file(step, path, NULL);
}
