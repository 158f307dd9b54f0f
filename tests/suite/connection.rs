//! What hiveplan says when Beeline opens no session, and what it does with passwords.

use crate::support::cli::{Run, Scratch, shipped};

fn dump(url: &str, beeline: &str) -> Run {
    let mut scratch = Scratch::new();
    scratch.env.push(("HIVEPLAN_URL".into(), format!("jdbc:hive2://127.0.0.1:1/{url}")));
    let answer = shipped("tests/data/dumps/hive4-sys.tsv");
    scratch.write("live.tsv", format!("hiveplan_dump\nbegin\n{answer}hiveplan_dump\nend\n"));
    scratch.write_program("bin/beeline", beeline).run("dump")
}

#[test]
fn each_cause_of_a_failed_connection_gets_its_own_advice() {
    let recorded = shipped("tests/data/connection-errors.tsv");
    let rows: Vec<Vec<&str>> =
        recorded.lines().skip(2).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() > 40);
    for row in rows {
        let (advice, said) = (row[1].replace("\\n", "\n"), row[2]);
        let url = if said.contains(";principal=") { ";principal=hive/h@EXAMPLE.TEST" } else { "" };
        let run = dump(url, &format!("cat >&2 <<'END'\n{said}\nEND")).exits(2);
        let (own, _) = run.stderr.split_once("Beeline said: ").unwrap();
        assert!(own.contains(&advice), "{said}\n{own}");
    }
}

#[test]
fn a_refused_statement_is_not_taken_for_a_failed_connection() {
    let said = "Error: Error while processing statement: Invalid status of plan `PKIX path`";
    dump("", &format!("echo '{said}' >&2")).exits(1).says("Hive said: ");
}

#[test]
fn no_part_of_a_password_is_quoted() {
    let beeline = r#"echo "Error: Could not open $BEELINE_URL_HIVEPLAN: Connection refused" >&2"#;
    for password in ["Plum&Tree", "Plum#Tree", "Plum;Tree", "Plum Tree", "Plum=Tree"] {
        let said = dump(&format!(";user=mia;password={password}"), beeline).says("=***").all();
        assert!(!said.contains("Plum") && !said.contains("Tree"), "{said}");
    }
}

#[test]
fn a_password_that_is_a_word_of_hives_errors_does_not_hide_their_meaning() {
    let beeline = r#"if grep -q hive.cbo.enable= "${@: -1}"; then
        echo "Error: Error while processing statement: Cannot modify hive.cbo.enable at runtime. It is not in list" >&2
        else cat live.tsv; fi"#;
    for password in ["hive", "modify", "e"] {
        dump(&format!(";password={password};user=hive"), beeline).exits(0).says("wm_pools.path");
    }
}
