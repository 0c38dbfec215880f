#!/usr/bin/env bash
# A scratch Spark cluster on loopback, for tests and benchmarks: a master, and two workers of one core.
#   spark.sh start FOLDER         prints the master's URL, and the variables that a driver needs
#   spark.sh kill FOLDER worker1  kills that daemon and all that it started, as a power cut would
#   spark.sh stop FOLDER          kills them all
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=$root/.deps/spark/bin/python

fail() {
    echo "spark: $*" >&2
    exit 1
}

# daemon NAME CLASS READY ARGUMENT...: starts it in a session of its own, and waits for that line.
daemon() {
    local name=$1 class=$2 ready=$3
    shift 3
    : >"$folder/$name.log"
    env -i PATH=/usr/bin:/bin "${variables[@]}" SPARK_DAEMON_MEMORY=512m \
        SPARK_DAEMON_JAVA_OPTS=-XX:TieredStopAtLevel=1 \
        SPARK_LOCAL_DIRS="$folder/$name" SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false \
        setsid "$home/bin/spark-class" "org.apache.spark.deploy.$class" --host 127.0.0.1 \
        --port 0 --webui-port 0 "$@" >"$folder/$name.log" 2>&1 </dev/null &
    echo $! >"$folder/$name.pid"
    until grep -q "$ready" "$folder/$name.log"; do
        kill -0 $! || fail "cannot start the $name: $(tail "$folder/$name.log")"
        sleep 0.3
    done
}

start() {
    "$root/scripts/setup.sh" spark
    mkdir -p "$folder/conf"
    home=$(echo "$root"/.deps/spark/lib/python3.??/site-packages/pyspark)
    variables=("SPARK_HOME=$home" "SPARK_CONF_DIR=$folder/conf" "PYSPARK_PYTHON=$python"
        SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1)
    printf '%s\n' "spark.driver.host 127.0.0.1" "spark.ui.enabled false" \
        "spark.executor.memory 2g" >"$folder/conf/spark-defaults.conf"
    daemon master master.Master 'New state: ALIVE'
    local url worker
    url=$(grep -o -m 1 'spark://127.0.0.1:[0-9]*' "$folder/master.log")
    for worker in worker1 worker2; do
        daemon $worker worker.Worker 'Successfully registered' --cores 1 --memory 2g \
            --work-dir "$folder/$worker" "$url" &
    done
    wait -n && wait -n
    printf '%s\n' "SPARK_URL=$url" "${variables[@]}"
}

kill_daemon() {
    [ -f "$folder/$1.pid" ] || return 0
    ps -o pid= --sid "$(cat "$folder/$1.pid")" | xargs -r kill -KILL 2>/dev/null || true
    rm "$folder/$1.pid"
}

[ $# -ge 2 ] || fail "usage: spark.sh start|stop FOLDER, or spark.sh kill FOLDER DAEMON"
folder=$(realpath -m "$2")
case $1 in
start) start ;;
kill) kill_daemon "${3:?the daemon is missing}" ;;
stop) for name in worker1 worker2 master; do kill_daemon $name; done ;;
*) fail "unknown command $1" ;;
esac
