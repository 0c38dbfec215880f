/* Stated limits on input. Each is above what users bring; past one, the run is refused. */
#pragma once

#define LIMIT_NESTING 1000                      /* levels of JSON, XML or YAML */
#define LIMIT_EXPRESSION_DEPTH 500              /* levels of an expression or a query */
#define LIMIT_EXPRESSION_CHAIN 5000             /* operations in a row, as in a + b + c */
#define LIMIT_EDIT_DISTANCE_CELLS 1000000000    /* the product of the lengths of two texts */
#define LIMIT_REGEX_BYTES ((size_t)64 << 20)    /* backtracking state of one match */
#define LIMIT_RECORD_BYTES ((size_t)256 << 20)  /* one CSV record or one JSON value */
#define LIMIT_COLUMNS 20000                     /* columns of one stream */
#define LIMIT_PIPELINE_BYTES ((size_t)64 << 20) /* one pipeline file */
#define LIMIT_PIPELINE_NODES 2000000            /* values in one YAML file, aliases expanded */
#define LIMIT_PIPELINE_DEPTH 64                 /* pipelines and jobs that call one another */
#define LIMIT_NUMBER_DIGITS 200000              /* digits of one big decimal */
#define LIMIT_WORKBOOK_EXPANSION 200            /* times its file's size, for a part past 64 MB */
#define LIMIT_UNZIP_EXPANSION 500               /* the same for what unzip writes, past 64 MB */
#define LIMIT_FREE_EXPANSION_BYTES ((size_t)64 << 20)
#define LIMIT_XML_TEXT_BYTES ((size_t)32 << 20) /* one tag, or the text between two */
#define LIMIT_XML_ATTRIBUTES 5000               /* of one element */
#define LIMIT_ENTITY_BYTES ((size_t)1 << 20)    /* what a document's entities expand to, */
#define LIMIT_ENTITY_EXPANSION 5                /* plus so many times its size up to there */
#define LIMIT_EXPANDED_SQL_BYTES                                                                   \
    ((size_t)4 << 20) /* what aliases and functions add to an expression */
#define LIMIT_STATEMENT_BYTES ((size_t)128 << 20) /* and they and views to a statement's memory */
#define LIMIT_LEAST_SCRIPT_BYTES ((size_t)128 << 20) /* a script's heap, if the budget is less */
#define LIMIT_THREADS 1024
#define LIMIT_STEP_COPIES 256 /* copies of one step of an imported file */
