-- Match files -> one row per delivery -> a folder of CSV files, with the schema declared up front.
CREATE OR REPLACE TEMPORARY VIEW matches (
    info STRUCT<match_type_number INT, dates ARRAY<DATE>, venue STRING>,
    innings ARRAY<STRUCT<team STRING, overs ARRAY<STRUCT<`over` INT, deliveries ARRAY<STRUCT<
        batter STRING, bowler STRING, non_striker STRING,
        runs STRUCT<batter INT, extras INT, total INT>,
        extras STRUCT<wides INT, noballs INT, byes INT, legbyes INT>,
        wickets ARRAY<STRUCT<kind STRING, player_out STRING>>>>>>>>
) USING json OPTIONS (path '${here}/matches', multiLine true);

INSERT OVERWRITE DIRECTORY '${here}/parts' USING csv OPTIONS (header true, escape '"')
SELECT info.match_type_number, get(info.dates, 0) AS match_date, info.venue,
       i + 1 AS innings_number, inning.team, o.`over`, b + 1 AS ball,
       d.batter, d.bowler, d.non_striker, d.runs.batter AS batter_runs,
       d.runs.extras AS extra_runs, d.runs.total AS total_runs,
       d.extras.wides, d.extras.noballs, d.extras.byes, d.extras.legbyes,
       get(d.wickets, 0).kind AS wicket_kind, get(d.wickets, 0).player_out AS player_out
FROM matches
LATERAL VIEW posexplode(innings) AS i, inning
LATERAL VIEW explode(inning.overs) AS o
LATERAL VIEW posexplode(o.deliveries) AS b, d;
