#!/usr/bin/env bash
# deb.sh [FOLDER]: packs the installed tree for Debian. DEB_MAINTAINER names who answers for it.
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"
begin_package "$@"
maintainer=${DEB_MAINTAINER:-$(git -C "$checkout" log -1 --format='%an <%ae>')}
from=$checkout/packaging/debian
# Large libraries that only one kind of step loads.
optional='javascriptcore|mongoc|odbc'

mkdir -p "$work/debian/samovar/DEBIAN"
cd "$work/debian/samovar"
install_tree "$PWD/usr"

# Where Debian keeps things.
doc=usr/share/doc/samovar
mv usr/share/zsh/{site-functions,vendor-completions}
mkdir lib && mv usr/lib/systemd lib/
gzip -9n usr/share/man/man1/samovar.1
for link in usr/share/man/man1/*.sh.1; do
    rm "$link" && ln -s samovar.1.gz "$link.gz"
done
rm $doc/LICENSE
sed -i 's,](LICENSE),](copyright),' $doc/README*.md
cp "$from/copyright" $doc/
printf 'samovar (%s) bookworm; urgency=medium\n\n  * Samovar %s.\n\n -- %s  %s\n' "$version" "$version" \
    "$maintainer" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" | gzip -9n >$doc/changelog.gz
install -D -m 644 "$from/lintian-overrides" usr/share/lintian/overrides/samovar
install -m 755 "$from"/{postinst,prerm,postrm} DEBIAN/
find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums

touch ../control # dpkg-shlibdeps wants to be in a source package
linked=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 debian/samovar/usr/{bin/samovar,lib/samovar/*.so})
linked=${linked#*=}
# shellcheck disable=SC2046 # one word each
loaded=$(packages_of $(named_libraries usr/bin/samovar) | grep -vxFf <(tr ' ' '\n' <<<"${linked//,/}"))

as_list() {
    paste -sd, | sed 's/,/, /g'
}

cat - "$from/control" >DEBIAN/control <<END
Package: samovar
Version: $version
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size --exclude=DEBIAN . | cut -f1)
Depends: adduser, tzdata, $linked, $(grep -vE "$optional" <<<"$loaded" | as_list)
Recommends: ca-certificates, $(grep -E "$optional" <<<"$loaded" | as_list)
END
deb=samovar_${version}_amd64.deb
dpkg-deb --root-owner-group -Zxz "-z${COMPRESSION_LEVEL:-6}" --build . "$work/$deb" >/dev/null
mv "$work/$deb" "$out/"
echo "$out/$deb"
