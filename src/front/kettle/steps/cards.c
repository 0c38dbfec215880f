/* CreditCardValidator and RandomCCNumberGenerator. */
#include "front/kettle/compute.h"

/* The first brand whose start fits is the only one tried. In the conditions, $1 to $4 are so many
 * of the number's first digits, and $5 is its length. */
static const struct {
    const char *name, *start, *length, *complaint;
} brands[] = {
    {"Switch", "$4 in ('4903', '4905', '4911', '4936', '6333', '6759')", "$5 in (16, 18, 19)",
     "number for SWITCH"},
    {"Laser", "$4 in ('6304', '6706', '6771', '6709')", "$5 between 16 and 19", "LASER"},
    {"Visa", "$1 = '4'", "$5 in (13, 16)", "number for Visa."},
    {"Mastercard", "$2 between '51' and '55'", "$5 = 16", "number for Mastercard."},
    {"American Express", "$2 in ('34', '37')", "$5 = 15", "number for American Express."},
    {"En Route", "$4 in ('2014', '2149')", "$5 = 15", "number for En Route."},
    {"Diner's CLub/Carte Blanche", "$2 in ('36', '38') or $3 between '300' and '305'", "$5 = 14",
     "number for Diner's CLub/Carte Blanche."},
    {"Discover", "$4 = '6011'", "$5 = 16", "number for Discover"},
    {"JCB1", "$1 = '3'", "$5 = 16", "number for JCB1"},
    {"JCB2", "$4 in ('2131', '1800')", "$5 = 15", "number for JCB2"},
    {"BankCard", "$4 = '5610'", "$5 = 16", "number for BankCard"},
    {"Maestro", "$4 in ('5018', '5020', '5038', '6761', '6763')", "$5 between 12 and 19",
     "number for MAESTRO"},
    {"Solo", "$4 in ('6334', '6767')", "$5 in (16, 18, 19)", "number for SOLO"},
    {"Airplus", "$3 in ('192', '122')", "true", "AIRPLUS"},
    {"Voyager", "$4 = '8699'", "$5 = 15", "VOYAGER"},
};

static const char *
add_temporary(KettleStep *step, Node *columns, const char *purpose, const char *expr)
{
    const char *name = kettle_private_name(step, purpose, columns->child.count);
    kettle_temporary(columns, name, expr);
    return kettle_column(step, name);
}

static const char *
add_brand(KettleStep *step, Node *columns, const char *number)
{
    const char *facts[5];
    for (int i = 0; i < 4; i++)
        facts[i] = add_temporary(step, columns, "start",
                                 kettle_printf(step, "left(%s, %d)", number, i + 1));
    facts[4] = add_temporary(step, columns, "length", KETTLE_FILL(step, "length($1)", number));
    TextList cases = {0};
    for (size_t i = 0; i < COUNT_OF(brands); i++)
        *LIST_ADD(step->arena, &cases) =
            kettle_printf(step, "when %s then if(%s, %s)", brands[i].start, brands[i].length,
                          kettle_quote(step, brands[i].name));
    const char *pattern = kettle_printf(
        step, "case when $5 between 1 and 3 then error('too short for a card') %s end",
        kettle_join(step, &cases, " "));
    return add_temporary(step, columns, "brand", kettle_fill(step, pattern, facts, 5));
}

static const char *
complaint_of(KettleStep *step, const char *brand)
{
    TextList pairs = {0};
    for (size_t i = 0; i < COUNT_OF(brands); i++) {
        *LIST_ADD(step->arena, &pairs) = kettle_quote(step, brands[i].name);
        *LIST_ADD(step->arena, &pairs) =
            kettle_quote(step, kettle_printf(step, "Not a valid %s", brands[i].complaint));
    }
    return KETTLE_FILL(step, "coalesce(recode($1, $2), 'This card is not valid!')", brand,
                       kettle_join(step, &pairs, ", "));
}

void
kettle_lower_card_validator(KettleStep *step)
{
    const Setting *settings = step->settings;
    const char *result = kettle_get_template(step, settings, "resultfieldname");
    const char *type = kettle_get_template(step, settings, "cardtype");
    const char *message = kettle_get_template(step, settings, "notvalidmsg");
    if (!result)
        kettle_refuse(step, "it names no field for the result");
    Node *columns = kettle_add_entries(step);
    const char *number =
        add_temporary(step, columns, "number",
                      KETTLE_FILL(step,
                                  setting_is_on(settings, "onlydigits")
                                      ? "java_replace(or_empty(java_text($1)), '[^0-9]', '')"
                                      : "or_empty(java_text($1))",
                                  kettle_column_at(step, settings, "fieldname")));
    const char *digit =
        add_temporary(step, columns, "digit", KETTLE_FILL(step, "luhn_digit($1 || '0')", number));
    const char *brand =
        add_brand(step, columns, KETTLE_FILL(step, "if($2 is null, '', $1)", number, digit));
    const char *valid = add_temporary(
        step, columns, "valid",
        KETTLE_FILL(step, "coalesce(luhn_digit(left($1, -1)) = right($1, 1), false)", number));
    kettle_append(columns, result, valid);
    if (type)
        kettle_append_text(columns, type, KETTLE_FILL(step, "if($1, $2)", valid, brand), -1);
    if (message)
        kettle_append_text(
            columns, message,
            KETTLE_FILL(step,
                        "case when $1 then null when $2 = '' then 'Card number cannot be blank!' "
                        "when $4 is null and not java_matches($2, '[\\d\\s.-]*') "
                        "then 'Credit card number can only contain numbers' else $3 end",
                        valid, number, complaint_of(step, brand), digit),
            -1);
    kettle_errors_from(step, step->head, "CreditCardValidator001");
}

#define DIGITS(count) (1U << (count))
enum { MOST_DIGITS = 19 };

/* The first stands in for a name that is not known. */
static const struct {
    const char *name, *starts;
    uint32_t lengths;
} issuers[] = {
    {"American Express", "34 37", DIGITS(15)},
    {"Diners", "300 301 302 303 36 38", DIGITS(14)},
    {"Discover", "6011", DIGITS(16)},
    {"En Route", "2014 2149", DIGITS(15)},
    {"JCB1", "2100 1800", DIGITS(15)},
    {"JCB2", "3088 3096 3112 3158 3337 3528", DIGITS(16)},
    {"MasterCard", "51 52 53 54 55", DIGITS(16)},
    {"Visa", "4539 4556 4916 4532 4929 40240071 4485 4716 4", DIGITS(13) | DIGITS(16)},
    {"Voyager", "8699", DIGITS(15)},
    {"Airplus", "192 122", ~(DIGITS(4) - 1)},
    {"BankCard", "56", DIGITS(16)},
    {"Maestro", "5020 6", DIGITS(16)},
    {"Solo", "6334 6767", DIGITS(16) | DIGITS(18) | DIGITS(19)},
    {"Switch", "4903 4905 4911 4936 564182 633110 6333 6759", DIGITS(16) | DIGITS(18) | DIGITS(19)},
    {"Laser", "6304 6706 6771 6709", DIGITS(16) | DIGITS(17) | DIGITS(18) | DIGITS(19)},
};

/* The row: type, length, how many, the possible starts, and their number. */
static void
add_order(KettleStep *step, Node *row, const Setting *field)
{
    size_t issuer = COUNT_OF(issuers) - 1;
    while (issuer && !setting_is(field, "cctype", issuers[issuer].name))
        issuer--;
    int64_t length = kettle_number(step->file, field, "cclen", -1);
    int64_t count = kettle_number(step->file, field, "ccsize", -1);
    if (length < 0 || length > MOST_DIGITS || !(issuers[issuer].lengths & DIGITS(length)))
        kettle_refuse(step, "no %s number has that length", issuers[issuer].name);
    if (count < 0)
        kettle_refuse(step, "it does not say how many numbers to make");
    int starts = 1;
    for (const char *at = issuers[issuer].starts; *at; at++)
        starts += *at == ' ';
    node_add_text(row, NULL, kettle_literal(step->file, setting_text_or(field, "cctype", "")));
    node_add_printf(row, NULL, "%lld", (long long)length);
    node_add_printf(row, NULL, "%lld", (long long)count);
    node_add_text(row, NULL, issuers[issuer].starts);
    node_add_printf(row, NULL, "%d", starts);
}

void
kettle_lower_card_generator(KettleStep *step)
{
    static const Pair order[] = {{"type", "text"},
                                 {"digits", "int"},
                                 {"copies", "int"},
                                 {"starts", "text"},
                                 {"choices", "int"}};
    static const char nine_digits[] =
        "right(cast(cast(floor(random() * 1000000000) as int) + 1000000000 as text), 9)";
    const Setting *settings = step->settings;
    if (kettle_has_input(step))
        kettle_refuse(step, "it takes no rows; remove the hop into it");
    Node *values = kettle_add(step, "values", NULL), *rows = kettle_main(values, NODE_LIST);
    SettingList fields = setting_list(settings, "fields/field");
    for (int i = 0; i < fields.count; i++)
        add_order(step, node_add(rows, NULL, NODE_LIST), fields.items[i]);
    Node *types = node_add(values, "columns", NODE_MAP);
    TextList own = {0};
    const char *at[COUNT_OF(order)];
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const char *name = kettle_private_column(step, &own, order[i].name);
        node_add_text(types, name, order[i].value);
        at[i] = kettle_column(step, name);
    }
    kettle_add(step, "repeat", at[2]);
    Node *columns = kettle_add_entries(step);
    const char *body = add_temporary(
        step, columns, "body",
        KETTLE_FILL(step,
                    "left(split_part($1, ' ', cast(floor(random() * $2) as int) + 1) || $3 || $3, "
                    "$4 - 1)",
                    at[3], at[4], nine_digits, at[1]));
    const char *number = kettle_get(step, settings, "cardNumberFieldName");
    const char *type = kettle_get(step, settings, "cardTypeFieldName");
    const char *length = kettle_get(step, settings, "cardLengthFieldName");
    if (!number)
        kettle_refuse(step, "it names no field for the number");
    kettle_append_text(columns, number, KETTLE_FILL(step, "$1 || luhn_digit($1)", body), -1);
    if (type)
        kettle_append_text(columns, type, at[0], -1);
    if (length)
        kettle_append_field(step, columns,
                            &(KettleField){.name = length, .type = JAVA_INTEGER, .length = 10},
                            at[1]);
    kettle_add_drop(step, &own);
}
