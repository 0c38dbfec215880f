#!/usr/bin/env bash
# Rewrites the parts of docs/ that come from the program's own tables.
set -euo pipefail
cd "$(dirname "$0")/.."

for topic in commands steps functions actions; do
    build/samovar help "$topic" >"docs/$topic.md"
done
manual=$(sed '/^| kind | types/,$d' docs/kettle.md)
printf '%s\n\n%s\n' "$manual" "$(build/samovar help kettle)" >docs/kettle.md
