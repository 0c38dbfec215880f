#!/usr/bin/env bash
# Proves the packages, and a clone, with the checkout out of reach. It runs itself again as root.
#   prove.sh [--mirror URL] [--keep] [--readme | --make TARGET]...
#   prove.sh --enter FOLDER SCRIPT
# The tarball and then the .deb run the main job in a minimal Debian 12, made with debootstrap.
# --readme also runs `make demo` and `make test` there, in a clone; --make runs just that target.
# --keep leaves the work folder after a failure. --enter then runs a shell script in that clone.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
self=$checkout/tests/packages/prove.sh

step() {
    printf '\nprove: %s\n' "$*"
}

# The part that needs no privileges. Clones hold what is committed.
build() {
    step "building the packages"
    make -C "$checkout" --no-print-directory all
    hash dpkg-shlibdeps 2>/dev/null || "$checkout/scripts/setup.sh" package
    PATH=$PATH:/usr/sbin hash debootstrap lintian 2>/dev/null || "$checkout/scripts/setup.sh" prove
    "$checkout/packaging/tarball.sh" "$work/given"
    "$checkout/packaging/deb.sh" "$work/given"
    lintian --allow-root --fail-on error,warning "$work"/given/*.deb
    cp -r "$checkout"/tests/packages/{main_job.sh,project} "$work/given"
    git clone --quiet --bare "file://$checkout" "$work/given/samovar.git"

    step "installing from a clone, which is then removed"
    git clone --quiet "file://$work/given/samovar.git" "$work/clone"
    make -C "$work/clone" install PREFIX="$work/from a clone" >"$work/clone.log" 2>&1 ||
        { tail -n 40 "$work/clone.log" && false; }
    rm -rf "$work/clone"
}

host_mirror() {
    # shellcheck disable=SC2016 # apt's field
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# Gives the new system the host's way to the network: names, apt's settings and certificates.
copy_settings() {
    local file
    for file in /etc/{hosts,resolv.conf} /etc/apt/{apt.conf,auth.conf} /etc/apt/{apt,auth}.conf.d/* \
        /usr/local/share/ca-certificates/*; do
        # A package's own settings may call its programs.
        if [ -f "$file" ] && ! dpkg-query --search "$file" &>/dev/null; then
            install -D -m "$(stat -Lc %a "$file")" "$file" "$root$file"
        fi
    done
    # The security and update suites of the host's Debian, with which the packages were built.
    # shellcheck disable=SC2016
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' \
        'Identifier: Packages' | { grep ' bookworm-.* main$' || true; } | sort -u >>"$root/etc/apt/sources.list"
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
}

# For a mirror that speaks HTTPS, while ca-certificates is not installed.
copy_certificates() {
    install -D -m 644 {,"$root"}/etc/ssl/certs/ca-certificates.crt
}

mount_system() {
    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    mount --rbind /sys "$root/sys"
}

# Runs the script on standard input in the new system, in an empty folder.
inside() {
    local proxies
    mapfile -t proxies < <(env | grep -iE '^(https?_proxy|no_proxy|npm_config_registry)=')
    chroot "$root" env -i "${proxies[@]}" HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        PATH=/usr/local/bin:/usr/sbin:/usr/bin NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt \
        bash -euo pipefail -c "cd \"\$(mktemp -d)\"; $(cat)" </dev/null
}

prove_tarball() {
    step "the tarball, on a system with nothing added"
    inside <<'END'
tar -xzf /given/*.tar.gz && mv samovar-* '/opt/my tools'
/given/main_job.sh '/opt/my tools'
LD_PRELOAD=$(ls '/opt/my tools/lib/samovar' | grep '\.so' | xargs) LD_BIND_NOW=1 \
    '/opt/my tools/bin/samovar' --version 2>&1 | tee loaded
[ "$(wc -l <loaded)" = 1 ]
rm -r '/opt/my tools'
END
}

prove_deb() {
    step "the .deb: install, run, remove"
    inside <<'END'
cp /given/*.deb . && chmod 755 .
apt-get -qq update
apt-get -qq install ./*.deb >/dev/null
/given/main_job.sh /usr

# The unit's command, as its user.
install -d -m 700 -o samovar /run/samovar
command=$(sed -n "s/^ExecStart=.* -c '\(.*\)'/\1/; T; s/[\$][\$]/\$/; p" /lib/systemd/system/samovar.service)
(cd /var/lib/samovar && SAMOVAR_OPTIONS='--port 0' exec setpriv --reuid samovar --regid samovar \
    --init-groups sh -c "$command") &
until [ -s /run/samovar/link ]; do kill -0 $! && sleep 0.1 || exit 1; done
kill $! && wait $!
grep -q '^http://127.0.0.1:' /run/samovar/link

files=$(dpkg-query --listfiles samovar | grep -E 'samovar|pan|kitchen')
apt-get -qq purge --autoremove samovar >/dev/null
for file in $files; do [ ! -e "$file" ] && [ ! -L "$file" ] || { echo "$file is left"; exit 1; }; done
[ -d /var/lib/samovar/.samovar ]
END
}

prove_readme() {
    step "in a clone: make ${targets[*]}"
    copy_certificates # purging the .deb took ca-certificates with it
    inside <<END
apt-get -qq install --no-install-recommends make git ca-certificates >/dev/null
git clone --quiet file:///given/samovar.git /srv/samovar && cd /srv/samovar
for target in ${targets[*]}; do make "\$target"; done
END
}

# The part for root, in a private mount namespace, whose mounts end with it.
prove() {
    cd /
    mount -t tmpfs none "$checkout"
    step "the clone's installation"
    (mkdir "$work/run" && cd "$work/run" && "$work/given/main_job.sh" "$work/from a clone")

    step "debootstrap"
    debootstrap --variant=minbase bookworm "$root" "${mirror:-$(host_mirror)}" >"$work/debootstrap.log" ||
        { tail "$work/debootstrap.log" && false; }
    mount_system
    cp -r "$work/given" "$root/given"
    prove_tarball
    copy_settings
    copy_certificates
    prove_deb
    [ ${#targets[@]} = 0 ] || prove_readme
    step "all passed"
}

clean_up() {
    if [ $? != 0 ] && [ -n "$keep" ]; then
        step "kept $work. To go on there: $self --enter $work 'make test'"
    else
        "${as_root[@]}" rm -rf --one-file-system "$work"
    fi
}

arguments=("$@") targets=() mirror='' keep='' work='' script='' unshared=''
while [ $# -gt 0 ]; do
    case $1 in
    --readme) targets+=(demo test) ;;
    --make) targets+=("$2") && shift ;;
    --mirror) mirror=$2 && shift ;;
    --keep) keep=yes ;;
    --enter) work=$(realpath -e "$2") script=${3:?the script is missing} && shift 2 ;;
    --built) work=$2 unshared=yes && shift ;;
    *) sed -n '2,7s/^# //p' "$self" >&2 && exit 2 ;;
    esac
    shift
done
root=$work/debian
if [ -n "$unshared" ] && [ -n "$script" ]; then
    mount_system
    inside <<<"[ ! -d /srv/samovar ] || cd /srv/samovar; $script"
    exit
elif [ -n "$unshared" ]; then
    prove
    exit
fi

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
if [ -z "$script" ]; then
    work=$(mktemp -d)
    trap clean_up EXIT
    build
fi
"${as_root[@]}" unshare --mount "$self" --built "$work" "${arguments[@]}"
