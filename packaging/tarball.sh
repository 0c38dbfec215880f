#!/usr/bin/env bash
# tarball.sh [FOLDER]: packs the installed tree with every library that it needs beyond glibc.
# The program's run path is a DT_RPATH, which also holds for the libraries that those libraries need.
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"
begin_package "$@"
name=samovar-$version-linux-x86_64
tree=$work/$name
install_tree "$tree"

# MySQL 8 logs in through one of these, which the driver looks for beside the client library.
cp -r "$system_libraries/libmariadb3" "$tree/lib/samovar/"

named=$(named_libraries "$tree/bin/samovar")
mapfile -t named <<<"$named"
needed=$(ldd "${named[@]/#/$system_libraries/}" "$tree"/lib/samovar/{*.so,libmariadb3/plugin/*.so} |
    awk '$2 == "=>" { print $1 }')
mapfile -t carried < <(printf '%s\n' "${named[@]}" "$needed" | sort -u |
    grep -vxFf <(dpkg-query --listfiles libc6:amd64 | sed 's,.*/,,'))
cp --dereference "${carried[@]/#/$system_libraries/}" "$tree/lib/samovar/"

packages=$(packages_of "${carried[@]}")
# shellcheck disable=SC2086 # one word each
package_notices $packages >>"$tree/share/doc/samovar/NOTICES"
cp -r /usr/share/common-licenses "$tree/share/doc/samovar/"

tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
    --create "$name" | gzip -n "-${COMPRESSION_LEVEL:-6}" >"$work/packed"
mv "$work/packed" "$out/$name.tar.gz"
echo "$out/$name.tar.gz"
