#!/usr/bin/env bash
# Installs what is missing, and nothing else.
#   setup.sh        packages.txt and the pinned DuckDB
#   setup.sh web    also the designer's npm packages
#   setup.sh test   also those, and packages-test.txt
#   setup.sh mysql  also a MySQL 8.4 server, for `make test-all`
#   setup.sh files  also S3, FTP and SFTP servers, for `make test-all`
#   setup.sh mongodb  also a MongoDB 8.0 server, likewise
#   setup.sh spark  also Apache Spark 4.1, likewise
#   setup.sh package  also the tools that make packages
#   setup.sh prove  also those that check them, and install them in a bare Debian
#   setup.sh bench  also the programs that the benchmark compares Samovar with
set -euo pipefail
cd "$(dirname "$0")/.."

# DuckDB's makers publish the library and the C header in separate npm packages.
DUCKDB_VERSION=1.5.6
DUCKDB_LIBRARY=@duckdb/node-bindings-linux-x64@$DUCKDB_VERSION-r.1
DUCKDB_LIBRARY_SHA256=1b9f82478539bb9a1d1df44bd103121a12ae52142c07158dc52b97d2ec1d69ff
DUCKDB_HEADER=duckdb@1.4.4
DUCKDB_HEADER_SHA256=5bb967dcbcd517670ba5f169f238fb9d6787e53752c60ebe24386169d76941ed
PEERS=(duckdb-cli=1.5 python-duckdb=1.5 polars=1 pyarrow python=3.12)
# ClickHouse's makers publish it as a library there too.
CLICKHOUSE=@chdb/lib-linux-x64-gnu@26.7.3-stable.1
CLICKHOUSE_SHA256=c0d32b129e988f2b9a9a31c9141aecf5e1e2453f9a079efc4d36ab8e3f92b2ad

cache=${XDG_CACHE_HOME:-$HOME/.cache}/samovar

fail() {
    echo "setup: $*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}

install_packages() {
    command -v dpkg-query >/dev/null ||
        fail "this is not Debian. Install the equivalents of these yourself: $*"
    local installed package missing=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
    for package; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "setup: installing ${missing[*]}" >&2
    # The lock on the package lists has no timeout; if another update holds it, its lists will do.
    apt_get update || echo "setup: trying the package lists already here" >&2
    # Left to itself, PostgreSQL's package would make a cluster and start it as a service.
    local no_cluster=/etc/postgresql-common/createcluster.d/samovar.conf status=0
    [[ " ${missing[*]} " != *" postgresql "* ]] ||
        as_root install -D -m 644 /dev/stdin $no_cluster <<<'create_main_cluster = false'
    apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null || status=$?
    [ ! -e $no_cluster ] || as_root rm $no_cluster
    return $status
}

install_list() {
    local packages
    mapfile -t packages < <(grep -v -e '^#' -e '^$' "$1")
    install_packages "${packages[@]}"
}

# unpack_npm SPEC SHA256 FOLDER MEMBER...: `npm pack` downloads without running install scripts.
unpack_npm() {
    local spec=$1 sha256=$2 folder=$3 archive
    shift 3
    archive=$folder/$(cd "$folder" && npm pack --loglevel=error "$spec")
    sha256sum --check --status <<<"$sha256  $archive" || fail "$spec has the wrong checksum"
    tar -xzf "$archive" -C "$folder" --no-same-owner --transform 's,.*/,,' "$@"
    rm "$archive"
}

install_npm() {
    command -v npm >/dev/null || install_packages nodejs npm ca-certificates
}

install_web() {
    install_npm
    echo "setup: installing the designer's npm packages" >&2
    (cd web && npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null)
}

install_duckdb() {
    local kept=$cache/duckdb-$DUCKDB_VERSION-${DUCKDB_HEADER#*@}
    if [ ! -d "$kept" ]; then
        [ "$(uname -m)" = x86_64 ] || fail "the pinned DuckDB library is for x86-64 only"
        install_npm
        echo "setup: fetching DuckDB $DUCKDB_VERSION" >&2
        mkdir -p "$kept.part"
        unpack_npm "$DUCKDB_LIBRARY" "$DUCKDB_LIBRARY_SHA256" "$kept.part" \
            package/libduckdb.so package/LICENSE
        unpack_npm "$DUCKDB_HEADER" "$DUCKDB_HEADER_SHA256" "$kept.part" \
            package/src/duckdb/src/include/duckdb.h
        mv "$kept.part" "$kept"
    fi
    # An unchanged header keeps its time, so that nothing is rebuilt.
    install -C -D -m 644 -t .deps/duckdb "$kept/duckdb.h" "$kept/LICENSE"
    cc -O1 -o .deps/bind_locally scripts/bind_locally.c
    cp "$kept/libduckdb.so" .deps/libduckdb.part
    .deps/bind_locally .deps/libduckdb.part
    mv .deps/libduckdb.part .deps/duckdb/libduckdb.so
}

install_conda_peers() {
    [ ! -x .deps/peers/bin/duckdb ] || return 0
    command -v micromamba >/dev/null || fail "the benchmark gets DuckDB and Polars with micromamba." \
        "Put it on PATH, or make .deps/peers a conda environment that holds: ${PEERS[*]}"
    echo "setup: installing ${PEERS[*]}" >&2
    micromamba create --yes --quiet --prefix "$PWD/.deps/peers" --channel conda-forge "${PEERS[@]}"
}

install_peers() {
    install_packages python3 time pgloader
    install_conda_peers
    [ ! -f .deps/peers/lib/libchdb.so ] || return 0
    install_npm
    echo "setup: fetching ClickHouse" >&2
    unpack_npm "$CLICKHOUSE" "$CLICKHOUSE_SHA256" .deps/peers/lib package/libchdb.so
}

install_mysql() {
    [ ! -x .deps/mysql/bin/mysqld ] || return 0
    command -v micromamba >/dev/null || fail "MySQL comes from conda-forge: put micromamba on PATH"
    echo "setup: installing MySQL 8.4" >&2
    micromamba create --yes --quiet --prefix "$PWD/.deps/mysql" --channel conda-forge mysql-server=8.4
}

install_file_servers() {
    install_packages curl openssh-client openssh-server python3-pyftpdlib
    [ ! -x .deps/seaweedfs/bin/weed ] || return 0
    command -v micromamba >/dev/null || fail "SeaweedFS comes from conda-forge: put micromamba on PATH"
    echo "setup: installing SeaweedFS 4.18" >&2
    micromamba create --yes --quiet --prefix "$PWD/.deps/seaweedfs" --channel conda-forge seaweedfs=4.18
}

install_mongodb() {
    [ ! -x .deps/mongodb/bin/mongod ] || return 0
    command -v micromamba >/dev/null || fail "MongoDB comes from conda-forge: put micromamba on PATH"
    echo "setup: installing MongoDB 8.0" >&2
    micromamba create --yes --quiet --prefix "$PWD/.deps/mongodb" --channel conda-forge mongodb=8.0
}

install_spark() {
    install_packages default-jre-headless
    [ ! -x .deps/spark/bin/spark-submit ] || return 0
    command -v micromamba >/dev/null || fail "Spark comes from conda-forge: put micromamba on PATH"
    echo "setup: installing Spark 4.1" >&2
    micromamba create --yes --quiet --prefix "$PWD/.deps/spark" --channel conda-forge pyspark=4.1 python=3.12
}

# once NAME INPUT COMMAND...: runs the command unless it has succeeded with this script and INPUT.
once() {
    local stamp=.deps/$1.stamp key
    key=$(cat scripts/setup.sh "$2" | sha256sum)
    shift 2
    [ "$key" != "$(cat "$stamp" 2>/dev/null)" ] || return 0
    mkdir -p .deps "$cache"
    (flock 9 && "$@") 9>"$cache/lock"
    echo "$key" >"$stamp"
}

once packages packages.txt install_list packages.txt
once duckdb scripts/bind_locally.c install_duckdb
case ${1:-} in
"") ;;
web) once web web/package-lock.json install_web ;;
test)
    once packages-test packages-test.txt install_list packages-test.txt
    once web web/package-lock.json install_web
    ;;
mysql) once mysql /dev/null install_mysql ;;
mongodb) once mongodb /dev/null install_mongodb ;;
spark) once spark /dev/null install_spark ;;
files) once files /dev/null install_file_servers ;;
package) once package /dev/null install_packages dpkg-dev ;;
prove) once prove /dev/null install_packages debootstrap lintian ;;
bench) once peers /dev/null install_peers ;;
*) fail "usage: scripts/setup.sh [web | test | mysql | mongodb | spark | files | package | prove | bench]" ;;
esac
