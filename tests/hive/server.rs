//! One real HiveServer2, and Beeline to talk to it.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::support::cli::{Run, Scratch, repository};
use crate::support::state::{self, Facts};

const TABLES: [&str; 5] =
    ["wm_resourceplans", "wm_pools", "wm_triggers", "wm_pools_to_triggers", "wm_mappings"];

/// The optimiser compiles Java in each new session, which takes longer than a dump. Tests that start a
/// JVM for Beeline, and those of guards, leave it on.
const QUICK: &str = "/?hive.cbo.enable=false";

pub(crate) struct Hive {
    pub version: u8,
    pub url: String,
    /// `hiveplan` finds the server and a warm Beeline in its environment here.
    pub scratch: Scratch,
    _turn: MutexGuard<'static, ()>,
}

pub(crate) fn lab(program: &str) -> String {
    repository("tests/hive/lab").join(program).display().to_string()
}

impl Hive {
    pub(crate) fn take(version: u8) -> Self {
        static TURNS: [Mutex<()>; 2] = [Mutex::new(()), Mutex::new(())];
        let url = std::env::var(format!("HIVE{version}_URL"))
            .expect("no server is named; run tests/hive/run");
        let turn = TURNS[usize::from(version - 3)].lock().unwrap_or_else(PoisonError::into_inner);
        let mut scratch = Scratch::new();
        scratch.env = vec![
            ("HIVEPLAN_URL".into(), format!("{url}{QUICK}")),
            ("HIVEPLAN_BEELINE".into(), lab("warm-beeline")),
        ];
        let hive = Self { version, url, scratch, _turn: turn };
        hive.clear();
        hive
    }

    pub(crate) fn beeline(
        &self,
        program: &str,
        sql: &str,
        flags: &[&str],
    ) -> std::process::Command {
        self.scratch.write("beeline.sql", sql);
        let mut command = self.scratch.command(lab(program));
        let url = format!(
            "{}{}",
            self.url,
            if program == "warm-beeline" && !sql.contains("assert_true") { QUICK } else { "" }
        );
        command.args(["-u", &url]).args(flags).arg("-f").arg(self.scratch.path("beeline.sql"));
        command
    }

    /// Stops at the first failure.
    pub(crate) fn attempt(&self, sql: &str) -> Run {
        Run::of(&mut self.beeline("warm-beeline", sql, &["--silent=true", "--outputformat=tsv2"]))
    }

    /// Every statement must succeed.
    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> String {
        let run = self.attempt(&format!("{sql}\nSELECT 'all-ran';\n"));
        assert!(
            run.code == 0 && run.stdout.ends_with("all-ran\n"),
            "Hive {}: {}\n{sql}",
            self.version,
            run.stderr
        );
        run.stdout.strip_suffix("_c0\nall-ran\n").unwrap().to_owned()
    }

    /// Whether each statement succeeds, in one session.
    pub(crate) fn each_succeeds(&self, statements: &[String]) -> Vec<bool> {
        let run = Run::of(&mut self.beeline(
            "warm-beeline",
            &(statements.join(";\n") + ";\n"),
            &["--force=true"],
        ));
        let verdicts = run.stderr.lines().filter(|line| {
            line.contains("Error: Error while")
                || line.contains(" affected (")
                || line.contains(" selected (")
        });
        let verdicts: Vec<bool> =
            verdicts.map(|line| !line.contains("Error: Error while")).collect();
        assert_eq!(verdicts.len(), statements.len(), "{}", run.stderr);
        verdicts
    }

    pub(crate) fn dump_sql() -> String {
        TABLES.map(|table| format!("SELECT * FROM sys.{table};\n")).concat()
    }

    /// Also saved as `dump.tsv`.
    pub(crate) fn dump(&self) -> String {
        let dump = self.sql(&Self::dump_sql());
        self.scratch.write("dump.tsv", &dump);
        dump
    }

    pub(crate) fn state(&self) -> BTreeMap<String, Facts> {
        state::of_dump(&self.dump())
    }

    /// The resource-plan tables on which Derby holds a lock.
    pub(crate) fn metastore_locks(&self) -> Vec<String> {
        let listed = self.sql(
            "CREATE EXTERNAL TABLE IF NOT EXISTS locked (tablename string)
             STORED BY 'org.apache.hive.storage.jdbc.JdbcStorageHandler'
             TBLPROPERTIES ('hive.sql.database.type' = 'METASTORE', 'hive.sql.query' = 'SELECT TABLENAME FROM SYSCS_DIAG.LOCK_TABLE');
             SELECT * FROM locked;",
        );
        listed.lines().filter(|table| table.starts_with("WM_")).map(str::to_owned).collect()
    }

    pub(crate) fn clear(&self) {
        let mut sql = Vec::new();
        for line in self.sql("SELECT * FROM sys.wm_resourceplans;").lines().skip(1) {
            let cells: Vec<&str> = line.split('\t').collect();
            sql.extend(
                (self.version == 4).then(|| format!("SET hive.server2.wm.namespace={};", cells[1])),
            );
            sql.extend(
                cells.contains(&"ACTIVE").then(|| "DISABLE WORKLOAD MANAGEMENT;".to_owned()),
            );
            sql.push(format!("DROP RESOURCE PLAN `{}`;", cells[0].replace('`', "``")));
        }
        self.sql(&sql.join("\n"));
    }
}
