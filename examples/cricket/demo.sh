#!/bin/bash
# Loads cricket matches in Cricsheet's JSON format into ./warehouse.duckdb, and prints a report.
# Usage: demo.sh [FOLDER]. Without a folder it loads the invented matches beside this script.
set -euo pipefail

here=$(dirname "$0")
data=${1:-$here/matches}
samovar=${SAMOVAR:-$here/../../build/samovar}
[ -n "${SAMOVAR:-}" ] || [ -x "$samovar" ] || samovar=samovar # an installed copy of this folder

# The folder becomes part of a glob, in which its own name must match only itself.
"$samovar" run "$here/1-raw.yml" -p "data=$(printf %s "${data%/}" | sed 's/[][*?{}\\]/\\&/g')"
"$samovar" run "$here/2-clean.yml"
"$samovar" run "$here/3-star.yml"

printf '\nThe latest matches\n'
"$samovar" query "
    select date, match_type as type, team, score || '/' || wickets as score,
           legal_balls as balls, fours, sixes, result
    from scores
    join fact_match using (match_id)
    join dim_date using (date_key)
    join dim_format using (format_key)
    order by date desc, match_id, team limit 10" --format table

printf '\nThe top run scorers\n'
"$samovar" query "
    select name, count(distinct match_key) as matches, sum(batter_runs)::int as runs
    from fact_delivery
    join fact_innings using (match_key, innings)
    join dim_player on player_key = batter_key
    where not super_over
    group by player_key, name order by runs desc, name limit 5" --format table
