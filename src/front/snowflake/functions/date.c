/* Dates and times. The session's zone is UTC, so a timestamp with a zone is computed as one
 * without. Weeks are ISO's, as under Snowflake's default parameters. */
#include "data/number.h"
#include "data/scan.h"
#include "front/snowflake/bind/scope.h"
#include "front/snowflake/date_part.h"

#define SECOND_US INT64_C(1000000)
#define DAY_US (SECONDS_PER_DAY * SECOND_US)

typedef struct {
    const char *names;   /* the first is canonical, and DuckDB's too for a length of time */
    const char *extract; /* NULL if it is only a length */
    int months;          /* its length is these, or else the microseconds; neither if it has none */
    int64_t micros;
} DatePart;

static const DatePart parts[] = {
    {"YEAR Y YY YYY YYYY YR YEARS YRS", "year($2)", 12},
    {"QUARTER Q QTR QTRS QUARTERS", "quarter($2)", 3},
    {"MONTH MM MON MONS MONTHS", "month($2)", 1},
    {"WEEK W WK WEEKS WEEKOFYEAR WOY WY", "week($2)", 0, 7 * DAY_US},
    {"DAY D DD DAYS DAYOFMONTH", "day($2)", 0, DAY_US},
    {"HOUR H HH HR HOURS HRS", "hour($2)", 0, 3600 * SECOND_US},
    {"MINUTE M MI MIN MINUTES MINS", "minute($2)", 0, 60 * SECOND_US},
    {"SECOND S SEC SECONDS SECS", "second($2)", 0, SECOND_US},
    {"MILLISECOND MS MSEC MILLISECONDS", NULL, 0, 1000},
    {"MICROSECOND US USEC MICROSECONDS", NULL, 0, 1},
    {"NANOSECOND NS NSEC NANOSEC NSECOND NANOSECONDS NANOSECS NSECONDS",
     "microsecond($2) % 1000000 * 1000"},
    {"DAYOFWEEK WEEKDAY DOW DW", "dayofweek($2)"},
    {"DAYOFWEEKISO DAYOFWEEK_ISO WEEKDAY_ISO DOW_ISO DW_ISO", "isodow($2)"},
    {"DAYOFYEAR YEARDAY DOY DY", "dayofyear($2)"},
    {"WEEKISO WEEK_ISO WEEKOFYEARISO WEEKOFYEAR_ISO", "week($2)"},
    {"YEAROFWEEK YEAROFWEEKISO", "isoyear($2)"},
    {"EPOCH_SECOND EPOCH EPOCH_SECONDS",
     "epoch_us(date_trunc('second', CAST($2 AS TIMESTAMP))) // 1000000"},
    {"EPOCH_MILLISECOND EPOCH_MILLISECONDS",
     "epoch_us(date_trunc('millisecond', CAST($2 AS TIMESTAMP))) // 1000"},
    {"EPOCH_MICROSECOND EPOCH_MICROSECONDS", "epoch_us($2)"},
    {"EPOCH_NANOSECOND EPOCH_NANOSECONDS", "epoch_ns($2)"},
};

SfTerm
sf_bind_date_part(SfBinder *b, const SfExpr *expr)
{
    if (expr->kind == SF_EXPR_COLUMN && expr->name.parts.count == 1)
        return sf_text_term(b, expr->at, expr->name.parts.items[0]);
    return sf_bind_expr(b, expr);
}

/* Never NULL, so that the caller can go on after a failure. */
static const DatePart *
find_part(SfBinder *b, SfTerm name, bool is_length)
{
    const char *text = sf_upper(b->arena, str_of(sf_constant_text(b, name, "a date part")));
    for (const DatePart *part = parts; part < parts + COUNT_OF(parts); part++)
        if (text_is_among(text, part->names) &&
            (is_length ? part->months || part->micros : part->extract != NULL))
            return part;
    sf_fail(b, name.at, "'%s' is not a date part that is supported here", SHOW(str_of(text)));
    return parts;
}

static const char *
part_name(SfBinder *b, const DatePart *part)
{
    return arena_text(b->arena, (Str){part->names, strcspn(part->names, " ")});
}

static SfTerm
without_zone(SfBinder *b, SfTerm moment)
{
    return moment.type.kind > SF_TIMESTAMP_NTZ ? sf_cast(b, moment, sf_type(SF_TIMESTAMP_NTZ))
                                               : moment;
}

/* SQL for a TIMESTAMP; a time is on the first day of 1970. */
static const char *
timestamp_sql(SfBinder *b, SfTerm moment)
{
    return sf_sql(
        b, moment.type.kind == SF_TIME ? "(DATE '1970-01-01' + %s)" : "CAST(%s AS TIMESTAMP)",
        without_zone(b, moment).sql);
}

static SfTerm
back_to(SfBinder *b, SfTerm like, const char *timestamp)
{
    return sf_derive(like, sf_type(like.type.kind),
                     sf_sql(b, "CAST(%s AS %s)", timestamp, sf_type_sql(b, like.type)));
}

static const char *
length_sql(SfBinder *b, const DatePart *part, const char *count)
{
    if (part->months)
        return sf_sql(b, "to_months(CAST(%s * %d AS INTEGER))", count, part->months);
    return sf_sql(b, "to_microseconds(CAST(%s AS BIGINT) * %lld)", count, (long long)part->micros);
}

static SfTerm
add_length(SfBinder *b, SfTerm moment, const DatePart *part, const char *count)
{
    bool whole_days = part->months || part->micros >= DAY_US;
    if (moment.type.kind == SF_TIME && whole_days)
        return sf_fail(b, moment.at, "a %s cannot be added to a TIME", part_name(b, part));
    if (moment.type.kind == SF_DATE && !whole_days)
        moment = sf_cast(b, moment, sf_type(SF_TIMESTAMP_NTZ));
    return back_to(b, moment,
                   sf_sql(b, "%s + %s", timestamp_sql(b, moment), length_sql(b, part, count)));
}

/* Reads "2 days" and a comma from `*rest`; with no unit it is seconds. */
static const DatePart *
take_interval_piece(SfBinder *b, const SfExpr *interval, Str *rest, int64_t *count)
{
    Str piece = {0};
    str_split(rest, ',', &piece);
    piece = str_trim(piece);
    bool negative = scan_sign(&piece);
    if (!int_parse(scan_while(&piece, char_is_digit), count))
        sf_fail(b, interval->at, "an interval is whole numbers and units, as in '1 day, 2 hours'");
    *count = negative ? -*count : *count;
    piece = str_trim(piece);
    return find_part(
        b, sf_text_term(b, interval->at, piece.len ? arena_text(b->arena, piece) : "SECOND"), true);
}

SfTerm
sf_add_interval(SfBinder *b, SfTerm moment, const SfExpr *interval, bool subtract)
{
    moment = sf_coerce_letter(b, moment, 'm');
    for (Str rest = str_of(interval->text); rest.ptr && b->status == OK;) {
        int64_t count = 0;
        const DatePart *part = take_interval_piece(b, interval, &rest, &count);
        moment = add_length(b, moment, part,
                            sf_sql(b, "(%lld)", (long long)(subtract ? -count : count)));
    }
    return moment;
}

const char *
sf_interval_sql(SfBinder *b, const SfExpr *interval)
{
    const char *sql = "INTERVAL 0 DAY";
    for (Str rest = str_of(interval->text); rest.ptr && b->status == OK;) {
        int64_t count = 0;
        const DatePart *part = take_interval_piece(b, interval, &rest, &count);
        sql = sf_sql(b, "%s + %s", sql, length_sql(b, part, sf_sql(b, "(%lld)", (long long)count)));
    }
    return sf_sql(b, "(%s)", sql);
}

static SfTerm
bind_date_part(SfBinder *b, SfCall *call)
{
    call->args[1] = without_zone(b, call->args[1]);
    const DatePart *part = find_part(b, call->args[0], false);
    return sf_apply(b, call, part->names[0] == 'E' ? sf_type(SF_NUMBER) : sf_number(9, 0),
                    part->extract);
}

static SfTerm
bind_named_part(SfBinder *b, SfCall *call)
{
    return SF_CALL(b, call->at, "DATE_PART", sf_text_term(b, call->at, call->name), call->args[0]);
}

static SfTerm
bind_dateadd(SfBinder *b, SfCall *call)
{
    return add_length(b, call->args[2], find_part(b, call->args[0], true), call->args[1].sql);
}

static const char *
truncated(SfBinder *b, const DatePart *part, SfTerm moment)
{
    return sf_sql(b, "date_trunc('%s', %s)", part_name(b, part),
                  moment.type.kind == SF_DATE && part->months ? moment.sql
                                                              : timestamp_sql(b, moment));
}

/* It counts the boundaries that are crossed. */
static SfTerm
bind_datediff(SfBinder *b, SfCall *call)
{
    const DatePart *part = find_part(b, call->args[0], true);
    SfTerm from = call->args[1], to = call->args[2];
    const char *sql;
    if (part->months || part->micros == DAY_US)
        sql = sf_sql(b, "date_diff('%s', %s, %s)", part_name(b, part),
                     sf_cast(b, from, sf_type(SF_DATE)).sql, sf_cast(b, to, sf_type(SF_DATE)).sql);
    else
        sql = sf_sql(b, "((epoch_us(%s) - epoch_us(%s)) // %lld)", truncated(b, part, to),
                     truncated(b, part, from), (long long)part->micros);
    return (SfTerm){sql, sf_number(18, 0)};
}

static SfTerm
bind_date_trunc(SfBinder *b, SfCall *call)
{
    return back_to(b, call->args[1],
                   truncated(b, find_part(b, call->args[0], true), call->args[1]));
}

static SfTerm
bind_last_day(SfBinder *b, SfCall *call)
{
    const DatePart *part =
        find_part(b, call->count > 1 ? call->args[1] : sf_text_term(b, call->at, "MONTH"), true);
    return (SfTerm){sf_sql(b, "(CAST(%s + %s AS DATE) - 1)", truncated(b, part, call->args[0]),
                           length_sql(b, part, "1")),
                    sf_type(SF_DATE)};
}

/* The last day of a month stays a last day. */
static SfTerm
bind_add_months(SfBinder *b, SfCall *call)
{
    SfTerm like = call->args[0];
    call->args[0].sql = timestamp_sql(b, like);
    const char *template =
        "CASE WHEN CAST($1 AS DATE) = last_day($1) THEN $1 + INTERVAL 1 DAY + to_months(CAST($2 AS "
        "INTEGER)) - INTERVAL 1 DAY ELSE $1 + to_months(CAST($2 AS INTEGER)) END";
    return back_to(b, like, sf_apply(b, call, like.type, template).sql);
}

/* Days count as 31sts of a month, unless both dates are the same day or the last of their months.
 */
static SfTerm
bind_months_between(SfBinder *b, SfCall *call)
{
    for (int i = 0; i < 2; i++)
        call->args[i].sql = timestamp_sql(b, call->args[i]);
    const char *template = "date_diff('month', $2, $1) + CASE WHEN day($1) = day($2) OR (day($1) = "
                           "day(last_day($1)) AND day($2) = day(last_day($2))) THEN 0 "
                           "ELSE (day($1) - day($2) + (epoch(CAST($1 AS TIME)) - epoch(CAST($2 AS "
                           "TIME))) / 86400) / 31 END";
    return sf_cast(b, sf_apply(b, call, sf_type(SF_FLOAT), template), sf_number(27, 6));
}

static SfTerm
bind_now(SfBinder *b, SfCall *call)
{
    char text[CALENDAR_TEXT_BYTES + 1];
    *timestamp_print(text, b->session->now) = '\0';
    SfType type = sf_type(call->function->gives == 'd'   ? SF_DATE
                          : call->function->gives == 'h' ? SF_TIME
                          : call->function->gives == 's' ? SF_TIMESTAMP_NTZ
                                                         : SF_TIMESTAMP_LTZ);
    if (call->count)
        type.scale = (int)((uint64_t)sf_constant_int(b, call->args[0], "the precision") % 10);
    return sf_cast(b, (SfTerm){sf_sql(b, "TIMESTAMP '%s'", text), sf_type(SF_TIMESTAMP_NTZ)}, type);
}

static SfTerm
bind_convert_timezone(SfBinder *b, SfCall *call)
{
    SfTerm *moment = &call->args[call->count - 1];
    *moment = without_zone(b, *moment);
    if (call->count == 3)
        return sf_apply(b, call, moment->type, "timezone($2, timezone($1, $3))");
    if (!text_equal_nocase(call->args[0].literal, "UTC"))
        return sf_fail(b, call->at,
                       "a TIMESTAMP_TZ outside UTC is not supported; use CONVERT_TIMEZONE('UTC', "
                       "zone, timestamp)");
    return sf_cast(b, *moment, sf_type(SF_TIMESTAMP_TZ));
}

/* Parts outside their usual range carry over. */
#define DATE_OF_PARTS                                                                              \
    "CAST(make_date($1, 1, 1) + to_months(CAST($2 - 1 AS INTEGER)) AS DATE) + CAST($3 - 1 AS "     \
    "INTEGER)"
#define CLOCK(hour, minute, second)                                                                \
    "to_microseconds(((" hour " * 60 + " minute ") * 60 + " second ") * 1000000::BIGINT)"

#define WEEKDAY_NAMED                                                                              \
    "coalesce(list_position(['mo', 'tu', 'we', 'th', 'fr', 'sa', 'su'], lower(left(ltrim($2), "    \
    "2))), CASE WHEN $2 IS NOT NULL THEN error($2 || ' is not a day of the week') END)"

const SfFunction sf_functions_date[] = {
    {"DATE_PART", "um", .bind = bind_date_part},
    {"YEAR QUARTER MONTH WEEK WEEKOFYEAR WEEKISO DAY DAYOFMONTH DAYOFWEEK DAYOFWEEKISO DAYOFYEAR "
     "YEAROFWEEK YEAROFWEEKISO HOUR MINUTE SECOND",
     "m", .bind = bind_named_part},
    {"DAYNAME", "d", 't', "strftime($1, '%a')"},
    {"MONTHNAME", "d", 't', "strftime($1, '%b')"},
    {"DATEADD TIMEADD TIMESTAMPADD", "uim", .bind = bind_dateadd},
    {"DATEDIFF TIMEDIFF TIMESTAMPDIFF", "umm", .bind = bind_datediff},
    {"DATE_TRUNC", "um", .bind = bind_date_trunc},
    {"LAST_DAY", "d?u", .bind = bind_last_day},
    {"NEXT_DAY", "dt", 'd', "$1 + CAST((" WEEKDAY_NAMED " - isodow($1) + 6) % 7 + 1 AS INTEGER)"},
    {"PREVIOUS_DAY", "dt", 'd',
     "$1 - CAST((isodow($1) - " WEEKDAY_NAMED " + 6) % 7 + 1 AS INTEGER)"},
    {"MONTHS_BETWEEN", "mm", .bind = bind_months_between},
    {"ADD_MONTHS", "mi", .bind = bind_add_months},
    {"DATE_FROM_PARTS DATEFROMPARTS", "iii", 'd', DATE_OF_PARTS},
    {"TIME_FROM_PARTS TIMEFROMPARTS", "iii", 'h', "TIME '00:00:00' + " CLOCK("$1", "$2", "$3")},
    {"TIMESTAMP_FROM_PARTS TIMESTAMP_NTZ_FROM_PARTS", "dh", 's', "$1 + $2"},
    {"TIMESTAMP_FROM_PARTS TIMESTAMP_NTZ_FROM_PARTS", "iiiiii", 's',
     DATE_OF_PARTS " + " CLOCK("$4", "$5", "$6")},
    {"CONVERT_TIMEZONE", "ts", .bind = bind_convert_timezone},
    {"CONVERT_TIMEZONE", "tts", .bind = bind_convert_timezone},
    {"CURRENT_TIMESTAMP LOCALTIMESTAMP GETDATE SYSTIMESTAMP", "?i", .bind = bind_now},
    {"SYSDATE", "", 's', .bind = bind_now},
    {"CURRENT_DATE", "", 'd', .bind = bind_now},
    {"CURRENT_TIME LOCALTIME", "?i", 'h', .bind = bind_now},
    {0},
};
