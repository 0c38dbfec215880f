/* The man page and the shells' completions, all made from the table of commands. */
#pragma once

#include "cli/cli.h"

void manual_add_page(Buf *out);
void manual_add_bash(Buf *out);
void manual_add_zsh(Buf *out);
void manual_add_fish(Buf *out);
