# shellcheck shell=bash
# What the scripts in this folder share.
set -euo pipefail
shopt -s inherit_errexit
umask 022
export LC_ALL=C

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
system_libraries=/usr/lib/x86_64-linux-gnu

# Sets `version`, `out` (the folder $1, or build/) and `work`, a folder that is removed at the end.
begin_package() {
    version=$("$checkout/build/samovar" --version)
    version=${version#* }
    out=$(realpath -m "${1:-$checkout/build}")
    mkdir -p "$out"
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$checkout" log -1 --format=%ct || date +%s)}
    export SOURCE_DATE_EPOCH
}

install_tree() {
    DESTDIR='' cmake --install "$checkout/build" --prefix "$1" --strip >/dev/null
    strip --strip-unneeded "$1/lib/samovar/libduckdb.so"
    package_notices libxxhash-dev libsimdjson-dev >>"$1/share/doc/samovar/NOTICES"
    chmod -R u+w,go-w,a+rX "$1"
}

# The system libraries that a program names: those it links, and those it loads on first use.
named_libraries() {
    strings --data "$1" | grep -oE 'lib[A-Za-z0-9_.+-]+\.so\.[0-9][0-9a-z.]*$' | sort -u
}

# The Debian packages that hold the system libraries of these names.
packages_of() {
    dpkg-query --search "${@/#/*/${system_libraries##*/}/}" | grep -v '^diversion' | cut -d: -f1 | sort -u
}

heading() {
    printf '\n======== %s\n\n' "$*"
}

# Debian's copyright file of each package, under the source from which it was built.
package_notices() {
    local package
    for package; do
        # shellcheck disable=SC2016 # dpkg's fields
        heading "$(dpkg-query --show --showformat \
            '${Package}, from the Debian source package ${source:Package} ${source:Version}' \
            "$package:amd64")"
        cat "/usr/share/doc/$package/copyright"
    done
}
