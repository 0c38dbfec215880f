#!/usr/bin/env bash
# build_web.sh OUT.c NOTICES: writes the designer (web/) as C source, and its packages' licences.
# The result is kept under a hash of its sources, so that every build folder shares it.
set -euo pipefail
out=$(realpath -m "$1")
notices=$(realpath -m "$2")
cd "$(dirname "$0")/../web"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/samovar/web
key=$(find src public index.html ./*.json ./*.ts -type f -print0 | LC_ALL=C sort -z |
    xargs -0 sha256sum | sha256sum)
kept=$cache/${key%% *}.c

mkdir -p "$cache"
exec 8>"$cache/lock"
flock 8
if [ ! -e "$kept" ]; then
    ../scripts/setup.sh web
    node_modules/.bin/vite build
    find "$cache" -name '*.c*' -mtime +7 -delete
    mv dist/notices.txt "$kept.notices"
    mv dist/assets.c "$kept.part"
    mv "$kept.part" "$kept"
fi
cp "$kept.notices" "$notices"
cp "$kept" "$out"
