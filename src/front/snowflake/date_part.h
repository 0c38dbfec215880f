/* Date parts and intervals, which operators and windows share with the date functions. */
#pragma once

#include "front/snowflake/function.h"

/* A bare or quoted date part, as text. */
SfTerm sf_bind_date_part(SfBinder *b, const SfExpr *expr);
/* `moment` + or - INTERVAL '1 year, 2 days'. */
SfTerm sf_add_interval(SfBinder *b, SfTerm moment, const SfExpr *interval, bool subtract);
/* The same interval as one of DuckDB's. */
const char *sf_interval_sql(SfBinder *b, const SfExpr *interval);
