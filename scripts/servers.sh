#!/usr/bin/env bash
# Scratch database servers on loopback, for tests and benchmarks. They do not survive a crash.
#   servers.sh start KIND FOLDER [--tls]   prints the URL; KIND is mariadb, mongodb, mysql, postgresql
#                                          or seaweedfs
#   servers.sh restart KIND FOLDER PORT    kills a MariaDB or PostgreSQL, and starts it again
#   servers.sh stop FOLDER                 stops the server and removes the folder
# --tls makes a certificate for 127.0.0.1, FOLDER/server.crt, and has the server offer it.
set -euo pipefail

postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
mysql_bin=$(cd "$(dirname "$0")/.." && pwd)/.deps/mysql/bin
PATH=$PATH:/usr/sbin

fail() {
    echo "servers: $*" >&2
    exit 1
}

# PostgreSQL refuses to run as root.
unprivileged() {
    if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

make_certificate() {
    openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$folder/server.key" -out "$folder/server.crt"
}

prepare_postgresql() {
    echo etl >"$folder/password"
    [ "$(id -u)" != 0 ] || chown -R nobody "$folder"
    unprivileged "$postgres_bin/initdb" -D "$folder/data" -U etl --pwfile "$folder/password" \
        -A scram-sha-256 -E UTF8 --locale=C.UTF-8 --no-sync
    printf '%s\n' "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" "fsync = off" \
        "full_page_writes = off" "max_connections = 200" "max_wal_size = 4GB" \
        "external_pid_file = '$folder/pid'" >>"$folder/data/postgresql.conf"
    [ -z "$tls" ] || printf '%s\n' "ssl = on" "ssl_cert_file = '$folder/server.crt'" \
        "ssl_key_file = '$folder/server.key'" >>"$folder/data/postgresql.conf"
    unprivileged "$postgres_bin/postgres" --single -D "$folder/data" postgres <<<'create database etl'
}

listen_postgresql() {
    unprivileged "$postgres_bin/pg_ctl" -D "$folder/data" -l "$folder/server.log" -w -o "-p $1" start
}

prepare_mariadb() {
    mariadb-install-db --no-defaults --datadir="$folder/data" --user="$(id -un)" --skip-test-db \
        --skip-name-resolve --innodb-log-file-size=256M
}

prepare_mysql() {
    "$mysql_bin/mysqld" --no-defaults --initialize-insecure --user="$(id -un)" --datadir="$folder/data"
}

# listen_mysqld PORT PROGRAM OPTION...
listen_mysqld() {
    local port=$1 program=$2 options=("${@:3}") pid
    printf '%s\n' "create database if not exists etl;" \
        "create user if not exists etl@'127.0.0.1' identified by 'etl';" \
        "grant all on *.* to etl@'127.0.0.1' with grant option;" >"$folder/init.sql"
    [ -z "$tls" ] || options+=(--ssl-cert="$folder/server.crt" --ssl-key="$folder/server.key")
    setsid "$program" --no-defaults --datadir="$folder/data" --user="$(id -un)" --port="$port" \
        --bind-address=127.0.0.1 --socket="$folder/socket" --pid-file="$folder/pid" \
        --init-file="$folder/init.sql" --skip-name-resolve --character-set-server=utf8mb4 \
        --max-connections=200 --innodb-buffer-pool-size=1G --innodb-flush-log-at-trx-commit=0 \
        --innodb-doublewrite=0 "${options[@]}" >"$folder/server.log" 2>&1 </dev/null &
    pid=$!
    until grep -q 'ready for connections' "$folder/server.log"; do
        kill -0 $pid || return 1
        sleep 0.1
    done
}

listen_mariadb() {
    listen_mysqld "$1" mariadbd --innodb-log-file-size=256M --debug-no-sync
}

listen_mysql() {
    listen_mysqld "$1" "$mysql_bin/mysqld" --mysqlx=OFF --skip-log-bin --innodb-flush-method=nosync
}

prepare_mongodb() {
    mkdir "$folder/data"
    [ -z "$tls" ] || cat "$folder/server.key" "$folder/server.crt" >"$folder/server.pem"
}

listen_mongodb() {
    local secure=()
    [ -z "$tls" ] || secure=(--tlsMode requireTLS --tlsCertificateKeyFile "$folder/server.pem"
        --tlsCAFile "$folder/server.crt" --tlsAllowConnectionsWithoutCertificates)
    "$(dirname "$0")/../.deps/mongodb/bin/mongod" --dbpath "$folder/data" --bind_ip 127.0.0.1 \
        --port "$1" --nounixsocket --wiredTigerCacheSizeGB 0.25 --fork --pidfilepath "$folder/pid" \
        --logpath "$folder/server.log" --setParameter diagnosticDataCollectionEnabled=false \
        --setParameter enableTestCommands=1 "${secure[@]}"
}

prepare_seaweedfs() {
    mkdir "$folder/data"
}

# An S3 server with the bucket `bkt`. It takes eight ports.
listen_seaweedfs() {
    local key=${S3_KEY_ID:-etl} secret=${S3_SECRET:-etl} port=$1 ports=() part
    for part in s3 master volume filer; do
        ports+=("-$part.port=$port" "-$part.port.grpc=$((port + 1))")
        port=$((port + 2))
    done
    AWS_ACCESS_KEY_ID=$key AWS_SECRET_ACCESS_KEY=$secret "$(dirname "$0")/../.deps/seaweedfs/bin/weed" \
        server -dir="$folder/data" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -filer -s3 \
        -s3.port.iceberg=0 -master.volumeSizeLimitMB=64 -volume.max=40 "${ports[@]}" \
        </dev/null >"$folder/server.log" 2>&1 &
    echo $! >"$folder/pid"
    while kill -0 $!; do
        ((SECONDS < 300)) || kill -KILL $!
        grep -q "Start Seaweed S3 API Server" "$folder/server.log" &&
            curl -sSf --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u "$key:$secret" \
                -H x-amz-content-sha256:UNSIGNED-PAYLOAD -X PUT "http://127.0.0.1:$1/bkt" && return
        sleep 0.3
    done
    return 1
}

start() {
    local kind=$1 port
    mkdir -p "$folder"
    { [ -z "$tls" ] || make_certificate; } >"$folder/setup.log" 2>&1
    "prepare_$kind" >>"$folder/setup.log" 2>&1 || fail "cannot set up $kind: $(cat "$folder/setup.log")"
    for _ in 1 2 3 4 5; do
        port=$((20000 + RANDOM % 10000)) # below the ports that outgoing connections take
        "listen_$kind" $port >>"$folder/setup.log" 2>&1 || continue
        echo "${kind/mariadb/mysql}://etl:etl@127.0.0.1:$port/etl"
        return
    done
    fail "cannot start $kind: $(tail "$folder/server.log")"
}

halt() {
    [ -f "$folder/setup.log" ] || fail "$folder holds no scratch server"
    if [ -f "$folder/data/postmaster.pid" ]; then
        unprivileged "$postgres_bin/pg_ctl" -D "$folder/data" -m immediate stop >/dev/null || true
    elif [ -f "$folder/pid" ]; then
        kill -KILL "$(cat "$folder/pid")" || true
    fi
}

restart() {
    halt
    for _ in {1..20}; do # until the old process has let go of its files
        : >"$folder/server.log"
        "listen_$1" "$2" >>"$folder/setup.log" 2>&1 && return
        sleep 0.5
    done
    fail "cannot restart $1: $(tail "$folder/server.log")"
}

case ${1:-}:${2:-} in
start:mariadb | start:mongodb | start:mysql | start:postgresql | start:seaweedfs)
    folder=$(realpath -m "${3:?the folder is missing}") tls=
    [ "${4:-}" != --tls ] || tls=yes
    start "$2"
    ;;
restart:mariadb | restart:postgresql)
    folder=$(realpath -m "${3:?the folder is missing}") tls=
    restart "$2" "${4:?the port is missing}"
    ;;
stop:?*)
    folder=$(realpath -m "$2")
    halt
    rm -rf "$folder"
    ;;
*) fail "usage: servers.sh start mariadb|mongodb|mysql|postgresql|seaweedfs FOLDER [--tls], or servers.sh stop FOLDER" ;;
esac
