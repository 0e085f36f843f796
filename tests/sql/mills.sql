-- Mills, farms and the deliveries between them: joins, indexes, aggregates, transactions and errors.
PRAGMA foreign_keys = ON;
CREATE TABLE mill (id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, river TEXT);
CREATE TABLE farm (id INTEGER PRIMARY KEY, name TEXT NOT NULL, acres REAL CHECK (acres > 0));
CREATE TABLE delivery (
    id INTEGER PRIMARY KEY,
    mill INTEGER REFERENCES mill,
    farm INTEGER REFERENCES farm ON DELETE CASCADE,
    day TEXT,
    sacks INTEGER
);
CREATE INDEX delivery_by_mill ON delivery (mill, day);

BEGIN;
INSERT INTO mill (name, river) VALUES
    ('Upper', 'Avon'), ('Lower', 'Avon'), ('Abbey', 'Test'), ('Post', NULL), ('Tide', 'Deben'), ('Idle', 'Test');
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 100)
INSERT INTO farm SELECT n, printf('farm %03d', n * 37 % 101), 10 + n * n % 97 / 4.0 FROM counter;
WITH RECURSIVE draw (n, x) AS (SELECT 1, 42 UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM draw WHERE n < 2000)
INSERT INTO delivery
SELECT n, 1 + x % 5, 1 + x / 5 % 100, date('2001-01-01', (x / 500 % 365) || ' days'), 1 + x / 7919 % 40 FROM draw;
COMMIT;
CREATE INDEX delivery_by_farm ON delivery (farm);
ANALYZE;

SELECT mill.name, count(delivery.id), sum(sacks), round(avg(sacks), 3), min(day), max(day)
FROM mill LEFT JOIN delivery ON delivery.mill = mill.id GROUP BY mill.id ORDER BY mill.name;

CREATE VIEW harvest AS
SELECT farm.name AS farm, river, sum(sacks) / acres AS per_acre
FROM mill JOIN delivery ON delivery.mill = mill.id JOIN farm ON farm.id = delivery.farm
WHERE mill.name = 'Abbey' AND day BETWEEN '2001-08-01' AND '2001-10-31' GROUP BY farm.id;
EXPLAIN QUERY PLAN SELECT * FROM harvest;
SELECT farm, river, printf('%.4f', per_acre), rank() OVER (ORDER BY per_acre DESC) FROM harvest ORDER BY 4, 1 LIMIT 8;

SELECT strftime('%m', day) AS month, sum(sacks), sum(sum(sacks)) OVER (ORDER BY strftime('%m', day))
FROM delivery GROUP BY month;
SELECT group_concat(upper(name), ', ' ORDER BY name) FROM farm
WHERE name LIKE '%7' AND NOT EXISTS (SELECT 1 FROM delivery WHERE farm = farm.id AND sacks = 40);
SELECT json_group_object(name, river) FROM mill;

INSERT INTO mill (name) VALUES ('Upper');
INSERT INTO farm (name, acres) VALUES ('marsh', -1);
INSERT INTO delivery (mill, farm) VALUES (99, 1);
SELECT sum(9223372036854775807) FROM mill;
SELECT flour FROM mill;

BEGIN;
DELETE FROM farm WHERE acres < 20;
SELECT count(*), sum(sacks) FROM delivery;
ROLLBACK;
UPDATE delivery SET sacks = sacks * 2, mill = 6 WHERE mill = 4 AND day < '2001-03-01';
SELECT mill, count(*), sum(sacks) FROM delivery GROUP BY mill;
PRAGMA integrity_check;
