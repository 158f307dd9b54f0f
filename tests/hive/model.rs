//! The model against real servers, on the traps that the recorded scripts have few of.

use crate::server::Hive;
use crate::support::cli::shipped;
use crate::support::random::Random;
use crate::support::state;

crate::on_both_servers!(
    the_model_agrees_on_random_scripts_full_of_traps,
    variables_are_filled_in_alike
);

fn statement(random: &mut Random, plan: &str) -> String {
    let mut path = || {
        random.pick(&[
            "a", "a", "ab", "A", "a.b", "a.bc", "a.b.c", "ab.c", "A.b", "def", "default", "`user`",
        ])
    };
    let (one, other) = (path(), path());
    let who = random.pick(&["'ann'", "' Ann '", "\"o'b\"", "''"]);
    match random.0.u32(..20) {
        0..=4 => format!("CREATE POOL {plan}.{one} WITH ALLOC_FRACTION = 0, QUERY_PARALLELISM = 1"),
        5..=7 => format!("ALTER POOL {plan}.{one} SET PATH = {other}"),
        8..=10 => format!("DROP POOL {plan}.{one}"),
        11 => format!(
            "ALTER POOL {plan}.{one} {}",
            random.pick(&[
                "SET QUERY_PARALLELISM = 2",
                "UNSET SCHEDULING_POLICY",
                "SET SCHEDULING_POLICY = 'x'"
            ])
        ),
        12 => format!("ALTER RESOURCE PLAN {plan} SET DEFAULT POOL = {one}"),
        13 => format!("CREATE USER MAPPING {who} IN {plan} TO {one} WITH ORDER 1"),
        14 => format!("ALTER USER MAPPING {who} IN {plan} TO {one} WITH ORDER 2"),
        15 => format!(
            "CREATE TRIGGER {plan}.t WHEN x > {} DO MOVE TO {one}",
            random.pick(&["1", "'1s'"])
        ),
        16 => format!("ALTER POOL {plan}.{one} ADD TRIGGER T"),
        17 => format!("ALTER RESOURCE PLAN {plan} UNSET DEFAULT POOL"),
        18 => format!(
            "CREATE RESOURCE PLAN {}{plan}c LIKE {plan}{}",
            random.pick(&["", "IF NOT EXISTS "]),
            random.pick(&["", "c"])
        ),
        _ => format!("REPLACE RESOURCE PLAN {plan}c WITH {plan}c"),
    }
}

fn the_model_agrees_on_random_scripts_full_of_traps(hive: &Hive) {
    let mut random = Random::new(hive.version.into());
    let mut statements = Vec::new();
    for plan in (0..20).map(|index| format!("p{index}")) {
        statements.push(format!("CREATE RESOURCE PLAN {plan}"));
        statements.extend((0..40).map(|_| statement(&mut random, &plan)));
        statements.push(format!("ALTER RESOURCE PLAN {plan} ENABLE"));
    }
    // The model is of Hive on Derby. docs/production.md has these two differences.
    for statement in &mut statements {
        if hive.has("mysql") {
            *statement =
                statement.replace(".A", ".a").replace("= A", "= a").replace("TO A", "TO a");
        } else if hive.has("postgres") {
            *statement = statement.replace("IF NOT EXISTS ", "");
        }
    }
    hive.scratch.write("script.sql", statements.join(";\n"));
    let report = hive
        .scratch
        .run(&format!(
            "rehearse script.sql --hive {} --keep-going --format json --dump-to model.tsv",
            hive.version
        ))
        .json();
    for (index, succeeds) in hive.each_succeeds(&statements).into_iter().enumerate() {
        assert_eq!(
            report["steps"][index]["ok"],
            succeeds,
            "{}",
            statements[index - index % 42..=index].join("\n")
        );
    }
    assert_eq!(state::of_dump(&hive.scratch.read("model.tsv")), hive.state());
}

fn variables_are_filled_in_alike(hive: &Hive) {
    let mut script = shipped("tests/data/variables.sql");
    if hive.has("authorization") {
        // An authorizer refuses settings that are not on its list, and RESET.
        script = script.replace("SET share", "SET hivevar:share").replace("RESET;", "");
        script = script.replace("hiveconf:", "hivevar:").replace("system:", "hivevar:");
    }
    hive.scratch.write("script.sql", &script);
    hive.scratch
        .run(&format!("rehearse script.sql --hive {} --dump-to model.tsv", hive.version))
        .ok();
    hive.sql(&script);
    assert_eq!(state::of_dump(&hive.scratch.read("model.tsv")), hive.state());
}
