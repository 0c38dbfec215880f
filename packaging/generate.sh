#!/usr/bin/env bash
# generate.sh BUILD: writes BUILD/share, the installed files that the program or the build describes.
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"
cd "$1"

write() {
    install -D -m 644 /dev/stdin "share/$1"
}

./samovar help man | write man/man1/samovar.1
ln -sf samovar.1 share/man/man1/pan.sh.1
ln -sf samovar.1 share/man/man1/kitchen.sh.1
./samovar help bash | write bash-completion/completions/samovar
./samovar help zsh | write zsh/site-functions/_samovar
./samovar help fish | write fish/vendor_completions.d/samovar.fish
./samovar help schema | write samovar/schema.json
{
    cat "$checkout/packaging/notices.txt"
    heading DuckDB
    cat "$checkout/.deps/duckdb/LICENSE" web_notices.txt
} | write doc/samovar/NOTICES
