-- Written by hiveplan. Run it as a file, so that it stops at the first error:
--   beeline -u <jdbc-url> --force=false -f <this file>
-- Pasted at the prompt, it would go on after an error.

-- Statements on plans need this role.
SET ROLE admin;

CREATE RESOURCE PLAN day;
CREATE POOL day.bi WITH ALLOC_FRACTION = 0.6, QUERY_PARALLELISM = 1;
CREATE POOL day.etl WITH ALLOC_FRACTION = 0.4, QUERY_PARALLELISM = 1;
ALTER RESOURCE PLAN day SET DEFAULT POOL = etl;
-- Hive gave the new plan a pool of its own.
DROP POOL day.default;
CREATE TRIGGER day.slow WHEN EXECUTION_TIME > 9000000 DO KILL;
ALTER POOL day.etl ADD TRIGGER slow;
CREATE GROUP MAPPING 'analysts' IN day TO bi;
ALTER RESOURCE PLAN day ENABLE;

CREATE RESOURCE PLAN night;
CREATE POOL night.bi WITH ALLOC_FRACTION = 0.2, QUERY_PARALLELISM = 1;
CREATE POOL night.etl WITH ALLOC_FRACTION = 0.8, QUERY_PARALLELISM = 2;
ALTER RESOURCE PLAN night SET DEFAULT POOL = etl;
-- Hive gave the new plan a pool of its own.
DROP POOL night.default;
CREATE TRIGGER night.slow WHEN EXECUTION_TIME > 9000000 DO KILL;
ALTER POOL night.etl ADD TRIGGER slow;
CREATE GROUP MAPPING 'analysts' IN night TO bi;
ALTER RESOURCE PLAN night ENABLE;

-- Beeline exits 0 even if it never connected. The script has run only if this table appears.
SHOW RESOURCE PLANS;
