-- Each stage below is a script of its own. Save it to a file, run it, and wait as it says before you run the next.
-- With several HiveServer2 instances, have each load the stage, and wait on all of them.

-- ==== STAGE 1 OF 3: 4 Tez AMs ====
-- An earlier run has made this stage active.

-- WAIT until `etl` runs at most 1 query
-- `hiveplan status` shows the counts. The next line keeps Beeline from running on into the next stage.
!quit

-- ==== STAGE 2 OF 3: 3 Tez AMs ====
-- Written by hiveplan. Run it as a file, so that it stops at the first error:
--   beeline -u <jdbc-url> --force=false -f <this file>
-- Pasted at the prompt, it would go on after an error.

CREATE RESOURCE PLAN day_next_cbb41c75 LIKE day;
ALTER POOL day_next_cbb41c75.etl SET QUERY_PARALLELISM = 1;
ALTER RESOURCE PLAN day_next_cbb41c75 SET DEFAULT POOL = etl;
-- ENABLE validates the copy; REPLACE would not.
ALTER RESOURCE PLAN day_next_cbb41c75 ENABLE;
REPLACE RESOURCE PLAN day WITH day_next_cbb41c75;

-- Beeline exits 0 even if it never connected. The script has run only if this table appears.
SHOW RESOURCE PLANS;

-- WAIT until `twin_of_etl` is empty
-- `hiveplan status` shows the counts. The next line keeps Beeline from running on into the next stage.
!quit

-- ==== STAGE 3 OF 3: 2 Tez AMs ====
-- Written by hiveplan. Run it as a file, so that it stops at the first error:
--   beeline -u <jdbc-url> --force=false -f <this file>
-- Pasted at the prompt, it would go on after an error.

CREATE RESOURCE PLAN day_next_99d37cf1 LIKE day;
ALTER POOL day_next_99d37cf1.bi SET ALLOC_FRACTION = 0.6;
ALTER POOL day_next_99d37cf1.etl SET ALLOC_FRACTION = 0.4;
DROP POOL day_next_99d37cf1.twin_of_etl;
-- ENABLE validates the copy; REPLACE would not.
ALTER RESOURCE PLAN day_next_99d37cf1 ENABLE;
-- HAZARD reroutes: queries that no mapping matches go to `etl` in place of `twin_of_etl`
REPLACE RESOURCE PLAN day WITH day_next_99d37cf1;

-- Beeline exits 0 even if it never connected. The script has run only if this table appears.
SHOW RESOURCE PLANS;
