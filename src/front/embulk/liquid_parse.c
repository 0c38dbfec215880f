/* Cuts a Liquid template into text, outputs and tags, and nests the tags. */
#include "front/embulk/liquid_parse.h"

#include "front/embulk/liquid_value.h"

typedef struct {
    Arena *arena;
    const char *at;
    Place place;
} Scanner;

Status
liquid_blame(Place place, Status status, Error *err)
{
    return error_context(err, status, "%s:%d", place.file, place.line);
}

static void
advance(Scanner *scanner, const char *to)
{
    for (; scanner->at < to; scanner->at++)
        scanner->place.line += *scanner->at == '\n';
}

static Piece *
take_text(Scanner *scanner, const char *end)
{
    Piece *piece = NEW(scanner->arena, Piece);
    Str text = {scanner->at, (size_t)(end - scanner->at)};
    while (*end && end[2] == '-' && text.len && char_is_space(text.ptr[text.len - 1]))
        text.len--;
    *piece = (Piece){.text = arena_text(scanner->arena, text), .place = scanner->place};
    advance(scanner, end);
    return piece;
}

static Status
take_piece(Scanner *scanner, Piece **piece, Error *err)
{
    const char *start = scanner->at;
    while (*start && (start[0] != '{' || (start[1] != '{' && start[1] != '%')))
        start++;
    if (start > scanner->at) {
        *piece = take_text(scanner, start);
        return OK;
    }
    bool output = start[1] == '{';
    const char *end = strstr(start + 2, output ? "}}" : "%}");
    if (!end)
        return liquid_blame(scanner->place,
                            error_set(err, ERR_USAGE, "'%.2s' is not closed", start), err);
    start += 2 + (start[2] == '-');
    bool trims = end > start && end[-1] == '-';
    const char *text = arena_text(scanner->arena, (Str){start, (size_t)(end - trims - start)});
    const char *tag = output ? "" : liquid_take_name(scanner->arena, &text);
    *piece = NEW(scanner->arena, Piece);
    **piece = (Piece){!output && !*tag ? str_trim(str_of(text)).ptr : tag, text, scanner->place};
    advance(scanner, end + 2 + (trims ? strspn(end + 2, " \t\r\n") : 0));
    return OK;
}

/* The start of the tag that ends a raw or comment block, or the end of the template. */
static const char *
find_end_tag(const char *at, const char *name)
{
    for (const char *tag; (tag = strstr(at, "{%")); at = tag + 2) {
        const char *inside = tag + 2 + (tag[2] == '-');
        if (liquid_take(&inside, name))
            return tag;
    }
    return at + strlen(at);
}

static Status
parse_body(Scanner *scanner, Piece *block, int depth, Error *err)
{
    const char *end = block->tag ? arena_printf(scanner->arena, "end%s", block->tag) : NULL;
    const char *branches = text_is_among(block->tag, "if unless") ? "elsif else"
                           : text_is_among(block->tag, "case")    ? "when else"
                           : text_is_among(block->tag, "for")     ? "else"
                                                                  : NULL;
    if (depth > MAX_DEPTH)
        return liquid_blame(block->place,
                            error_set(err, ERR_USAGE, "tags are nested deeper than %d", MAX_DEPTH),
                            err);
    if (text_is_among(block->tag, "raw comment"))
        *LIST_ADD(scanner->arena, &block->body) =
            take_text(scanner, find_end_tag(scanner->at, end));
    for (Piece *open = block, *piece = NULL; *scanner->at;) {
        TRY(take_piece(scanner, &piece, err));
        if (end && text_equal(piece->tag, end))
            return OK;
        if (text_is_among(piece->tag, branches)) {
            open = open->branch = piece;
            continue;
        }
        if (text_is_among(piece->tag, "if unless case for capture raw comment"))
            TRY(parse_body(scanner, piece, depth + 1, err));
        *LIST_ADD(scanner->arena, &open->body) = piece;
    }
    if (!end)
        return OK;
    return liquid_blame(block->place,
                        error_set(err, ERR_USAGE, "'%s' has no '%s'", block->tag, end), err);
}

Status
liquid_parse(Arena *arena, const char *file, const char *text, Piece *whole, Error *err)
{
    Scanner scanner = {arena, text, {file, 1}};
    return parse_body(&scanner, whole, 0, err);
}
