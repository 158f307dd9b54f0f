//! The pipeline that `init` writes, run step by step in a scratch repository against a real server.

use serde_json::Value;

use crate::server::Hive;
use crate::support::cli::{Run, Scratch, repository};

/// Runs the commands of one job, in a fresh clone as a runner would.
fn job(scratch: &Scratch, branch: &str, script: &[&str]) -> Run {
    let variables = "export ENVIRONMENT=prod PROD_HIVE_URL=$HIVEPLAN_URL RUNNER_TEMP=$PWD NUMBER=7 BASE=$(git -C origin rev-parse main)
        export CI_MERGE_REQUEST_DIFF_BASE_SHA=$BASE CI_PROJECT_URL=$PWD/origin HIVEPLAN_GITLAB_TOKEN=s3cret";
    scratch.bash(&format!(
        "{variables}\nrm -rf runner; git clone -q -b {branch} origin runner; cd runner\n{}",
        script.join("\n")
    ))
}

fn commit(scratch: &Scratch, message: &str) -> Run {
    scratch.bash(&format!(
        "cd work; git add -A; git commit -q --allow-empty -m $'{message}'; git push -q origin HEAD"
    ))
}

fn story(hive: &Hive, forge: &str, commands: impl Fn(&Scratch, &str) -> Vec<String>) {
    let scratch = &hive.scratch;
    let run = |branch: &str, name: &str| {
        job(
            scratch,
            branch,
            &commands(scratch, name).iter().map(String::as_str).collect::<Vec<_>>(),
        )
    };
    let has = |fact: &str| hive.state()["main"].contains(fact);
    scratch.write_program("bin/gh", "cp \"${@: -1}\" \"$RUNNER_TEMP/posted.md\"");
    scratch.write_program(
        "bin/curl",
        "grep -q s3cret && [[ $* != *s3cret* ]] && cp summary.md \"$RUNNER_TEMP/posted.md\"",
    );
    scratch.bash(&format!(
        "git init -q --bare -b main origin; ln -s origin origin.git; git clone -q origin work; cd work; git checkout -q -B main
         git config user.name test; git config user.email test@example.invalid
         hiveplan init --ci {forge}; sed -i 's/^status: enabled/status: active/' plans/_base.yaml; pre-commit install"
    ))
    .ok();
    commit(scratch, "Start").exits(0).says("Passed");
    run("main", "apply").ok();
    assert!(has("pool etl 0.3 4 false") && has("status ACTIVE"));

    // The hook refuses an invalid plan.
    scratch.bash("git -C work checkout -q -b change").ok();
    scratch.edit("work/plans/_base.yaml", "parallelism: 4", "parallelism: 0");
    commit(scratch, "Break").exits(1).says("invalid-parallelism");

    // A pull request, its merge, and a hazard that is refused and then approved.
    scratch.edit("work/plans/_base.yaml", "parallelism: 0", "parallelism: 3");
    commit(scratch, "Fewer slots").ok();
    run("change", "review").ok();
    assert!(
        scratch
            .read("posted.md")
            .contains("**kills-queries** in `main`: pool `etl` goes from 4 to 3 slots")
    );
    scratch.bash("cd work; git checkout -q main; git merge -q --no-ff --no-edit change; git push -q origin main").ok();
    run("main", "apply").exits(4).says("Hiveplan-Allow");
    assert!(has("pool etl 0.3 4 false"));
    commit(scratch, "Approve\\n\\nHiveplan-Allow: kills-queries:etl").ok();
    run("main", "apply").ok();
    assert!(has("pool etl 0.3 3 false"));
    run("main", "drift").ok();

    // That approval does not cover the next change.
    scratch.edit("work/plans/_base.yaml", "parallelism: 3", "parallelism: 2");
    commit(scratch, "Fewer still").ok();
    run("main", "apply").exits(4).says("--allow kills-queries:etl");

    // A change by hand shows at night and stops the next merge, until it is adopted.
    hive.sql("CREATE RESOURCE PLAN fix LIKE main; ALTER POOL fix.bi SET QUERY_PARALLELISM = 12; REPLACE RESOURCE PLAN main WITH fix;");
    scratch.edit("work/plans/_base.yaml", "parallelism: 2", "parallelism: 5");
    commit(scratch, "More slots").ok();
    run("main", "drift").exits(3).says("-    parallelism: 12");
    run("main", "apply").exits(4).says("+    parallelism: 12");
    scratch
        .bash("cd work; PROD_HIVE_URL=$HIVEPLAN_URL hiveplan import --env prod --update")
        .exits(0)
        .says("+++ plans/prod/main.yaml");
    commit(scratch, "Adopt").ok();
    run("main", "apply").ok();
    run("main", "drift").ok();
    assert!(has("pool bi 0.7 12 false"));

    // A run that starts late does not undo a later one.
    job(scratch, "main", &["git checkout -q HEAD~2", "bash ci/hiveplan.sh apply prod"])
        .exits(0)
        .says("A later commit");
}

fn yaml(scratch: &Scratch, path: &str) -> Value {
    serde_yaml::from_str(&scratch.read(path)).unwrap()
}

fn texts<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<String> {
    values.filter_map(Value::as_str).map(str::to_owned).collect()
}

#[test]
fn the_github_workflow_runs_on_hive_4() {
    story(&Hive::take(4), "github", |scratch, name| {
        texts(
            yaml(scratch, "work/.github/workflows/hiveplan.yml")["jobs"][name]["steps"]
                .as_array()
                .unwrap()
                .iter()
                .map(|step| &step["run"]),
        )
    });
}

#[test]
fn the_gitlab_pipeline_runs_on_hive_3() {
    story(&Hive::take(3), "gitlab", |scratch, name| {
        texts(yaml(scratch, "work/.gitlab-ci.yml")[name]["script"].as_array().unwrap().iter())
    });
}

#[test]
fn the_workflows_the_action_and_the_hook_pass_their_linters() {
    let scratch = Scratch::new();
    let user = "on: push\njobs:\n  check:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: ./action\n        with: {arguments: check}\n";
    scratch
        .write(".github/workflows/user.yml", user)
        .write("action/action.yml", crate::support::cli::shipped("action.yml"));
    let ours = repository("").display().to_string();
    scratch.bash(&format!("git init -q; hiveplan init; actionlint; pre-commit validate-manifest '{ours}/.pre-commit-hooks.yaml'")).ok();
    scratch.edit(".github/workflows/user.yml", "arguments", "argument").bash("actionlint").exits(1);
}
