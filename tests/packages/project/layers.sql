create table raw (doc variant);
insert into raw select parse_json('{"items": [{"n": 2}, {"n": 40}]}');
select sum(item.value:n::int) as total from raw, lateral flatten(input => doc:items) item;
