-- A benchmark of inserts, indexes, joins, sorting, updates and deletes. It needs a table `size` with a column `rows`.
CREATE TABLE farm (id INTEGER PRIMARY KEY, name TEXT NOT NULL, county INTEGER);
CREATE TABLE delivery (id INTEGER PRIMARY KEY, farm INTEGER, day INTEGER, sacks INTEGER, note TEXT);
CREATE INDEX delivery_by_farm ON delivery (farm, day);

BEGIN;
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter, size WHERE n <= rows / 10)
INSERT INTO farm SELECT n, printf('farm %x', n * 40503 % 65521), n * n % 41 FROM counter;
WITH RECURSIVE draw (n, x) AS (SELECT 1, 42 UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM draw, size WHERE n < rows)
INSERT INTO delivery
SELECT n, 1 + x % (1 + rows / 10), x / 500 % 365, 1 + x / 7919 % 40, 'lot ' || (x % 100003) FROM draw, size;
COMMIT;
CREATE INDEX delivery_by_note ON delivery (note);

SELECT county, count(*), sum(sacks), max(name) FROM farm JOIN delivery ON delivery.farm = farm.id
GROUP BY county ORDER BY 3 DESC, 1 LIMIT 5;
SELECT count(DISTINCT note), sum(length(note)) FROM delivery WHERE note LIKE '%7%';
SELECT count(*) FROM farm WHERE EXISTS (SELECT 1 FROM delivery WHERE farm = farm.id AND day BETWEEN 100 AND 130);

BEGIN;
UPDATE delivery SET day = day + 1, sacks = sacks * 2 WHERE sacks < 10;
DELETE FROM delivery WHERE day % 7 = 0;
COMMIT;
SELECT day / 30, count(*), sum(sacks) FROM delivery GROUP BY 1;
