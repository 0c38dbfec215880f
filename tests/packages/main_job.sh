#!/usr/bin/env bash
# main_job.sh PREFIX: uses the installation there as a new user would, in the current folder.
# It needs only what a bare Debian has, and the folder `project` beside it.
set -euo pipefail
prefix=$1
project=$(dirname "$0")/project
cricket=$prefix/share/doc/samovar/examples/cricket
export PATH=$prefix/bin:/usr/bin:/bin
unset SAMOVAR

expect() {
    [ "$2" = "$3" ] || { echo "$1: expected '$2', got '$3'" >&2 && exit 1; }
}

last_row() {
    samovar "$@" --quiet --format csv | tail -n 1
}

expect program "$prefix/bin/samovar" "$(command -v samovar)"

"$cricket/demo.sh" >report.txt
balls=$(grep -rho '"bowler":' "$cricket/matches" | wc -l)
runs=$(($(grep -rhoP '"runs": *\{"batter": *\K\d+' "$cricket/matches" | paste -sd+)))
expect cricket "$balls,$runs" "$(last_row query 'select count(*), sum(batter_runs) from fact_delivery')"

kitchen.sh -file="$project/nightly.kjb" -param:OUT="$PWD/kitchen"
pan.sh -file="$project/square.ktr" -param:OUT="$PWD/pan"
expect kettle $'12;144\n12;144' "$(cat kitchen.txt pan.txt)"

expect sql 42 "$(last_row sql "$project/layers.sql")"

samovar init starter --quiet
coproc server { exec samovar serve starter --port 0 --quiet; }
# shellcheck disable=SC2154 # set by coproc
pid=$server_PID
trap 'kill "$pid" && wait "$pid"' EXIT
read -r link <&"${server[0]}"
[[ $link =~ :([0-9]+)/\?token=(.*) ]]
port=${BASH_REMATCH[1]} token=${BASH_REMATCH[2]}

# request METHOD PATH [BODY]: prints the whole response.
request() {
    local body=${3:-}
    {
        printf '%s\r\n' "$1 $2 HTTP/1.0" "Host: 127.0.0.1:$port" "Authorization: Bearer $token" \
            'Accept-Encoding: gzip' 'Content-Type: application/json' "Content-Length: ${#body}" '' >&3
        printf %s "$body" >&3
        tr -d '\0' <&3
    } 3<>"/dev/tcp/127.0.0.1/$port"
}

expect designer 1 "$(request GET / | grep -aci '^content-type: text/html')"
run=$(request POST /api/runs '{"path": "nightly.yml"}' | grep -oP '"id": *\K\d+')
while status=$(request GET "/api/runs/$run" | grep -oP '"status": *"\K\w+' | sed -n 1p) &&
    [ "$status" = running ]; do
    sleep 0.1
done
expect "the server's run ($status)" $'city,sales\nLeeds,39.00\nTula,22.50\nYork,13.00' \
    "$(cat starter/sales_by_city.csv)"
echo "The main job ran from $prefix"
