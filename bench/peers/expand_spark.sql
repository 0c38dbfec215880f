-- JSON text column in a CSV file -> typed columns -> a folder of CSV files.
CREATE OR REPLACE TEMPORARY VIEW events (id BIGINT, payload STRING)
USING csv OPTIONS (path '${here}/events.csv', header true, escape '"');

INSERT OVERWRITE DIRECTORY '${here}/parts'
USING csv OPTIONS (header true, escape '"', timestampNTZFormat 'yyyy-MM-dd HH:mm:ss')
SELECT id, p.type AS event_type, p.ts, p.user.id AS user_id, p.user.name AS user_name,
       p.user.address.city AS city, get(p.items, 0).sku AS first_sku, p.amount, p.paid
FROM (
    SELECT id, from_json(payload, 'type STRING, ts TIMESTAMP_NTZ, amount DECIMAL(12,2),
        paid BOOLEAN, user STRUCT<id BIGINT, name STRING, address STRUCT<city STRING>>,
        items ARRAY<STRUCT<sku STRING>>') AS p
    FROM events
);
