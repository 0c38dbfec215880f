#!/bin/bash
# Loads cricket matches in Cricsheet's JSON format into ./warehouse.duckdb with Snowflake SQL, and
# prints a report. Run it again with other files to add them.
# Usage: demo.sh [FOLDER]. Without a folder it loads the invented matches of ../cricket.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
data=${1:-$here/../cricket/matches}
samovar=${SAMOVAR:-$here/../../build/samovar}
[ -n "${SAMOVAR:-}" ] || [ -x "$samovar" ] || samovar=samovar # an installed copy of this folder

if ! "$samovar" sql -c 'use database cricket' 2>/dev/null; then
    "$samovar" sql "$here/setup.sql" --quiet
fi
"$samovar" sql --map-path "matches=$data" --quiet >/dev/null \
    -c "put 'file://matches/*.json' @cricket.land.matches overwrite = true"
"$samovar" sql "$here/load.sql" --quiet >/dev/null
"$samovar" check-keys

"$samovar" sql --quiet -c "
    use schema cricket.consumption;
    select played_on, match_type, team, score || '/' || wickets as score, legal_balls, result
    from fact_score join fact_match using (match_id) join dim_team using (team_key)
    order by played_on desc, match_id, team limit 10"
