/* The option tables as JSON. */
#pragma once

#include "engine/settings.h"

/* For the designer's palette and forms. */
void catalog_add(Arena *arena, const Settings *settings, Buf *out);
/* A JSON Schema of our YAML, for editors. It never refuses a valid file, but `check` sees more. */
void catalog_add_schema(Arena *arena, const Settings *settings, Buf *out);
