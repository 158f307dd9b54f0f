-- Each way in which Hive fills in a variable. tests/hive runs it on real servers.
SET hivevar:plan=night;
CREATE RESOURCE PLAN ${hivevar:plan};
set   hivevar:slots  =  3  ;
SET share=0;
SET hiveconf:pool=etl;
CREATE POOL ${plan}.${hiveconf:pool} WITH ALLOC_FRACTION = ${hiveconf:share}, QUERY_PARALLELISM = ${slots};
-- A value is filled in when it is set, as far as it can be, and the rest when it is used.
SET hivevar:who=ann;
SET hivevar:early=${who}_${late};
SET hivevar:who=bob;
SET hivevar:late=x=y;
CREATE USER MAPPING '${early}' IN ${plan} TO etl;
SET hivevar:which=who;
SET hivevar:nothing=;
CREATE USER MAPPING "${${which}}${nothing}" IN ${plan} TO etl;
SET hivevar:quoted='sales emea';
CREATE GROUP MAPPING ${quoted} IN ${plan} TO etl;
SET system:hiveplan.test=tableau;
CREATE APPLICATION MAPPING '${system:hiveplan.test}' IN ${plan} TO etl;
SET hivevar:enable=ALTER RESOURCE PLAN ${plan} ENABLE;
RESET;
${enable};
