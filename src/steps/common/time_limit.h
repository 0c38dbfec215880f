/* What the steps and entries that run users' code share. */
#pragma once

#include "plan/option.h"

/* The option `time_limit`, for a member of that name. */
#define OPTION_TIME_LIMIT(config)                                                                  \
    OPTION(config, time_limit, OPT_INT),                                                           \
        .fallback = "60", .min = 1, .max = INT32_MAX,                                              \
        .help = "Seconds that the script may compute for, on one row, before it is stopped."
