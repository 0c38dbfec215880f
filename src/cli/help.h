/* Help on standard output. */
#pragma once

#include "cli/cli.h"

#define HELP_PURPOSE                                                                               \
    "Samovar turns nested JSON, flat files and databases into star-schema warehouses."

MUST_USE Status help_print_overview(Error *err);
MUST_USE Status help_print_command(const Command *command, Error *err);
