/* Finds a function, checks a call against its signature, and prints the reference. */
#include "expr/function.h"

#include "base/suggest.h"
#include "expr/parser.h"

static const FunctionFamily *const families[] = {
#define FAMILY(name) &function_family_##name,
#include "expr/functions.def"
#undef FAMILY
};

enum { MAX_PARAMS = 10 };

typedef enum { TAKES_TYPE, TAKES_ANY, TAKES_NUMBER, TAKES_SAME } Takes;

typedef struct {
    Takes takes;
    Type type;
    Str name, fallback;
    bool constant, optional, repeats;
} Param;

typedef struct {
    Param params[MAX_PARAMS], result;
    int count, required;
} Signature;

Str
function_name(const Function *function)
{
    return (Str){function->names, strcspn(function->names, " ")};
}

static Status
find_function(Binder *binder, const char *name, const Function **found, Error *err)
{
    Str wanted = str_of(name), alias = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (*found = families[i]->functions; (*found)->names; ++*found)
            for (Str names = str_of((*found)->names); str_split(&names, ' ', &alias);)
                if (str_equal_nocase(alias, wanted))
                    return OK;
    Suggestion guess = suggest_for(name);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const Function *function = families[i]->functions; function->names; function++)
            for (Str names = str_of(function->names);
                 function->help && str_split(&names, ' ', &alias);)
                suggest_offer(&guess, arena_text(binder->arena, alias));
    error_format(err, "no function '%s'", SHOW(wanted));
    if (guess.best)
        suggest_append(&guess, err);
    else
        error_append(err, "; `samovar help functions` lists them");
    return ERR_USAGE;
}

static Status
parse_param(Str text, Param *param, Error *err)
{
    Str words = {0}, word = {0};
    str_split(&text, '=', &words);
    words = str_trim(words);
    *param = (Param){.fallback = str_trim(text)};
    param->optional = str_cut_suffix(&words, STR("?")) || param->fallback.len;
    param->repeats = str_cut_suffix(&words, STR("..."));
    while (str_split(&words, ' ', &word)) {
        param->name = param->name.len ? param->name : word;
        param->constant |= str_equal(word, STR("const"));
    }
    param->takes = str_equal(word, STR("any"))      ? TAKES_ANY
                   : str_equal(word, STR("number")) ? TAKES_NUMBER
                   : str_equal(word, STR("same"))   ? TAKES_SAME
                                                    : TAKES_TYPE;
    return param->takes == TAKES_TYPE ? type_parse(word, &param->type, err) : OK;
}

static Str
signature_params(const Function *function)
{
    const char *text = function->signature;
    return str_trim((Str){text, (size_t)(strstr(text, "->") - text)});
}

static Str
signature_result(const Function *function)
{
    return str_trim(str_of(strstr(function->signature, "->") + 2));
}

static Status
parse_signature(const Function *function, Signature *signature, Error *err)
{
    Str params = signature_params(function), piece = {0};
    signature->count = signature->required = 0;
    while (params.len && signature->count < MAX_PARAMS && str_split(&params, ',', &piece)) {
        Param *param = &signature->params[signature->count++];
        TRY(parse_param(piece, param, err));
        signature->required += !param->optional;
    }
    return parse_param(signature_result(function), &signature->result, err);
}

static const Param *
param_at(const Signature *signature, int index)
{
    return &signature->params[MIN(index, signature->count - 1)];
}

static Status
coerce_argument(Binder *binder, const Param *param, const Expr **arg, Error *err)
{
    if (param->takes == TAKES_TYPE)
        TRY(expr_coerce(binder, arg, param->type, NULL, err));
    if (param->takes == TAKES_NUMBER)
        TRY(expr_coerce_number(binder, arg, err));
    if (param->constant && ((*arg)->kind != EXPR_CONSTANT || (*arg)->value.null))
        return error_set(err, ERR_USAGE, "the %.*s must be a constant", STR_ARG(param->name));
    return OK;
}

static Status
coerce_arguments(Binder *binder, Expr *call, const Signature *signature, Error *err)
{
    ExprList same = {0};
    for (int i = 0; i < call->count; i++) {
        const Param *param = param_at(signature, i);
        Status status = coerce_argument(binder, param, &call->args[i], err);
        if (status != OK && call->function->help)
            return error_context(err, status, "argument %d of %.*s", i + 1,
                                 STR_ARG(function_name(call->function)));
        TRY(status);
        if (param->takes == TAKES_SAME)
            *LIST_ADD(binder->arena, &same) = call->args[i];
    }
    Type common = call->count ? expr_type(call->args[0]) : TYPE_OF(TYPE_NULL);
    if (same.count)
        TRY(expr_unify(binder, same.items, same.count, &common, err));
    for (int i = 0, next = 0; i < call->count; i++)
        if (param_at(signature, i)->takes == TAKES_SAME)
            call->args[i] = same.items[next++];
    call->field.type = signature->result.takes == TAKES_SAME ? common : signature->result.type;
    return OK;
}

/* Makes the node, with the defaults of the arguments that were left out. */
static Status
new_call(Binder *binder, const Function *function, const Expr *const *args, int count, Expr **call,
         Error *err)
{
    Signature signature;
    TRY(parse_signature(function, &signature, err));
    bool repeats = signature.count && signature.params[signature.count - 1].repeats;
    if (count < signature.required || (count > signature.count && !repeats))
        return error_set(err, ERR_USAGE, "too %s arguments for %.*s(%.*s)",
                         count < signature.required ? "few" : "many",
                         STR_ARG(function_name(function)), STR_ARG(signature_params(function)));
    const Expr *filled[MAX_PARAMS];
    if (count < signature.count) {
        for (int i = 0; i < count; i++)
            filled[i] = args[i];
        args = filled;
    }
    for (; count < signature.count && signature.params[count].fallback.len; count++)
        TRY(parse_template(binder, signature.params[count].fallback, NULL, 0, &filled[count], err));
    *call = expr_new_call(binder, args, count);
    (*call)->function = function;
    (*call)->row = function->row;
    (*call)->vector = function->vector;
    (*call)->variant = function->variant;
    (*call)->is_cheap = function->is_cheap;
    return coerce_arguments(binder, *call, &signature, err);
}

Status
function_call(Binder *binder, const char *name, const Expr *const *args, int count,
              const Expr **out, Error *err)
{
    const Function *function = NULL;
    Expr *call = NULL;
    TRY(find_function(binder, name, &function, err));
    TRY(new_call(binder, function, args, count, &call, err));
    if (function->bind)
        TRY(function->bind(binder, call, err));
    if (function->rewrite)
        TRY(function_rewrite(binder, call, function->rewrite, err));
    *out = call;
    if (call->kind != EXPR_CALL)
        return OK;
    if (expr_type(call).kind == TYPE_INSTANT && !call->field.format.timezone)
        call->field.format.timezone = expr_first_zone(call->args, call->count);
    return expr_finish(binder, call, out, err);
}

void
function_replace(Expr *call, const Expr *with)
{
    *call = *with;
}

static int
count_uses(const char *text, int number)
{
    int uses = 0;
    for (const char *at = text; (at = strchr(at, '$')); at++)
        uses += at[1] == '0' + number;
    return uses;
}

Status
function_rewrite(Binder *binder, Expr *call, const char *text, Error *err)
{
    const Expr *args[MAX_PARAMS], *body = NULL;
    int count = MIN(call->count, MAX_PARAMS - 1);
    for (int i = 0; i < count; i++)
        args[i] = count_uses(text, i + 1) > 1 ? expr_share(binder, call->args[i]) : call->args[i];
    TRY(parse_template(binder, str_of(text), args, count, &body, err));
    for (int i = count - 1; i >= 0; i--)
        TRY(expr_with_shared(binder, call->args[i], args[i], &body, err));
    function_replace(call, body);
    return OK;
}

static void
print_function(Buf *out, const Function *function)
{
    Str aliases = str_of(function->names), name = {0};
    str_split(&aliases, ' ', &name);
    buf_printf(out, "| `%.*s(%.*s)` | %.*s | %s", STR_ARG(name),
               STR_ARG(signature_params(function)), STR_ARG(signature_result(function)),
               function->help);
    for (bool first = true; str_split(&aliases, ' ', &name); first = false)
        buf_printf(out, "%s`%.*s`%s", first ? " Also " : ", ", STR_ARG(name),
                   aliases.ptr ? "" : ".");
    buf_add_text(out, " |\n");
}

void
expr_print_functions(Buf *out)
{
    const char *title = NULL;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (const Function *function = families[i]->functions; function->names; function++) {
            if (!function->help)
                continue;
            if (!text_equal(title, families[i]->title))
                buf_printf(out, "%s## %s\n\n| function | gives | |\n|---|---|---|\n",
                           title ? "\n" : "", families[i]->title);
            title = families[i]->title;
            print_function(out, function);
        }
    }
}

FunctionHelpList
expr_list_functions(Arena *arena)
{
    FunctionHelpList list = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (const Function *function = families[i]->functions; function->names; function++) {
            if (!function->help)
                continue;
            const char *name =
                arena_text(arena, (Str){function->names, strcspn(function->names, " ")});
            const char *usage =
                arena_printf(arena, "%s(%.*s)", name, STR_ARG(signature_params(function)));
            *LIST_ADD(arena, &list) =
                (FunctionHelp){name, usage, function->help, families[i]->title};
        }
    }
    return list;
}
