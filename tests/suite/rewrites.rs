//! The guard on every command that rewrites files: a plan that was not asked to change means what it did.

use std::io;
use std::path::{Path, PathBuf};

use hiveplan::{Disk, ErrorKind, Files, Workspace};

use crate::support::cli::Scratch;

/// `factor` moves its triggers to `pool_defaults`, where a plan that adds a pool would inherit them.
const DAY: &str = "name: day
default_pool: a
pools:
  a:
    fraction: 0.5
    parallelism: 2
    triggers: [slow]
  b:
    fraction: 0.3
    parallelism: 2
    triggers: [slow]
  c:
    fraction: 0.2
    parallelism: 2
    triggers: [slow]
triggers:
  slow: {when: ELAPSED_TIME > 1min, do: kill}
";

const OTHER_DAY: &str =
    "CREATE RESOURCE PLAN day; ALTER POOL day.default SET QUERY_PARALLELISM = 7;
    ALTER RESOURCE PLAN day ENABLE;";

fn extending(base: &str) -> String {
    format!(
        "extends: {base}\npools:\n  a: {{fraction: 0.25}}\n  loads: {{fraction: 0.25, parallelism: 2}}\n"
    )
}

#[test]
fn a_plan_that_reads_the_file_is_found_wherever_it_is() {
    let prod_only = "echo 'environments: {prod: {plans: plans/prod}}' > hiveplan.yaml";
    let nested = "echo 'environments: {eu: {plans: .plans}}' > eu/hiveplan.yaml";
    for (layout, reader) in [
        ("mkdir .git".to_owned(), "plans/dev/day.yaml"),
        ("mkdir .git".to_owned(), "far/away/day.YML"),
        ("true".to_owned(), "plans/dev/day.yaml"),
        (prod_only.to_owned(), "in/none/day.yaml"),
        (format!("{prod_only}; {nested}"), "eu/.plans/day.yaml"),
        (
            format!(
                "mkdir .git; {nested}; echo 'environments: {{prod: {{plans: prod}}}}' > plans/hiveplan.yaml"
            ),
            "eu/.plans/day.yaml",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write("plans/prod/day.yaml", DAY).write("other.sql", OTHER_DAY);
        scratch.write(reader, extending("../../plans/prod/day.yaml")).bash(&layout).ok();
        scratch.run("factor plans/prod").exits(0).says("Nothing to factor");
        scratch.bash("cd plans/prod; hiveplan factor day.yaml").exits(0).says("Nothing to factor");
        for flag in ["--force", "--update"] {
            let command = format!("import other.sql --out plans/prod {flag}");
            scratch.run(&command).exits(1).says(&format!("would change {reader} too"));
        }
        assert_eq!(scratch.read("plans/prod/day.yaml"), DAY, "{layout}");
    }
}

#[test]
fn the_first_path_does_not_decide_where_to_look() {
    let scratch = Scratch::new();
    let project = "environments: {prod: {plans: prod}, dev: {plans: dev}}";
    scratch.write("asia/hiveplan.yaml", "environments: {asia: {plans: live}}");
    scratch.write("asia/live/p.yaml", "name: p\npools: {z: {fraction: 1, parallelism: 1}}\n");
    scratch.write("eu/hiveplan.yaml", project).write("eu/prod/day.yaml", DAY);
    scratch.write("eu/dev/day.yaml", extending("../prod/day.yaml"));
    scratch.run("factor asia/live eu/prod").ok();
    assert_eq!(scratch.read("eu/prod/day.yaml"), DAY);
}

#[test]
fn import_does_not_reach_another_environment_through_a_link() {
    for link in [
        "mkdir plans/dev; ln -s ../prod/day.yaml plans/dev/day.yaml",
        "ln -s prod plans/dev",
        "mkdir plans/dev shared; mv plans/prod/day.yaml shared/_day.yaml
         ln -s ../../shared/_day.yaml plans/prod/day.yaml; ln -s ../prod/day.yaml plans/dev/day.yaml",
    ] {
        let scratch = Scratch::new();
        scratch.write("hiveplan.yaml", "environments: {dev: {plans: plans/dev}, prod: {plans: plans/prod}}");
        scratch.write("plans/prod/day.yaml", DAY).write("other.sql", OTHER_DAY).bash(link).ok();
        for flag in ["--force", "--update"] {
            let command = format!("import other.sql --env dev {flag}");
            scratch.run(&command).exits(1).says("would change plans/prod/day.yaml too");
        }
        assert_eq!(scratch.read("plans/prod/day.yaml"), DAY, "{link}");
    }
}

#[test]
fn links_that_lead_to_no_other_plan_are_no_obstacle() {
    let scratch = Scratch::new();
    scratch.write("hiveplan.yaml", "environments: {prod: {plans: plans/prod}}");
    scratch.write("real/prod/_day.yaml", DAY).write("other.sql", OTHER_DAY);
    scratch
        .bash("ln -s real plans; ln -s plans/prod current; ln -s _day.yaml real/prod/day.yaml")
        .ok();
    for folder in ["plans/prod", "current", "real/prod"] {
        scratch.write("real/prod/_day.yaml", DAY);
        scratch.run(&format!("import other.sql --out {folder} --force")).ok();
        assert!(scratch.read("real/prod/_day.yaml").contains("parallelism: 7"));
    }
}

#[test]
fn two_plans_are_not_imported_into_one_file() {
    let scratch = Scratch::new();
    scratch
        .write("plans/day.yaml", DAY)
        .write("two.sql", format!("{OTHER_DAY} CREATE RESOURCE PLAN night;"));
    scratch.bash("ln -s day.yaml plans/night.yaml").ok();
    for only in ["", "--plan night"] {
        scratch
            .run(&format!("import two.sql --out plans --force {only}"))
            .exits(1)
            .says("would change");
    }
    assert_eq!(scratch.read("plans/day.yaml"), DAY);
}

#[test]
fn a_file_that_another_folder_includes_gets_an_override_and_no_edit() {
    let scratch = Scratch::new();
    let plan = "name: day\ndefault_pool: default\npools:\n  default: {fraction: 1, include: ../../teams/sales.yaml}\n";
    scratch.write("teams/sales.yaml", "parallelism: 2\n").write("other.sql", OTHER_DAY);
    scratch.write("eu/dev/day.yaml", plan).write("us/prod/day.yaml", plan);
    scratch.run("import other.sql --out eu/dev --update").ok();
    assert_eq!(scratch.read("teams/sales.yaml"), "parallelism: 2\n");
    assert!(scratch.read("eu/dev/day.yaml").contains("parallelism: 7"));

    // Once one plan reads it, it is that plan's to edit.
    scratch.bash("rm eu/dev/day.yaml; hiveplan import other.sql --out us/prod --update").ok();
    assert_eq!(scratch.read("teams/sales.yaml"), "parallelism: 7\n");
}

#[test]
fn a_reader_with_errors_proves_nothing() {
    let scratch = Scratch::new();
    scratch.write("plans/prod/day.yaml", DAY).write("other.sql", OTHER_DAY);
    scratch.write("plans/dev/day.yaml", "extends: ../prod/day.yaml\ndefault_pool: nowhere\n");
    for flag in ["--force", "--update"] {
        scratch
            .run(&format!("import other.sql --out plans/prod {flag}"))
            .exits(1)
            .says("has errors");
    }
    assert_eq!(scratch.read("plans/prod/day.yaml"), DAY);
}

#[test]
fn init_and_the_removal_of_its_example_spare_the_plans_that_were_added() {
    let scratch = Scratch::new();
    scratch.write("other.sql", OTHER_DAY).run("init").ok();
    scratch.write("plans/prod/night.yaml", "extends: main.yaml\nname: night\nstatus: enabled\n");
    scratch.run("init --force").ok();
    scratch.run("import other.sql --env prod").ok();
    assert_eq!(scratch.list("plans/prod"), ["day.yaml", "main.yaml", "night.yaml"]);

    scratch.write("plans/prod/main.yaml", DAY);
    scratch.run("init --force").exits(1).says("would change plans/prod/night.yaml too");
    assert_eq!(scratch.read("plans/prod/main.yaml"), DAY);
}

#[test]
fn other_tools_files_and_looping_folders_are_passed_over() {
    let scratch = Scratch::new();
    scratch.write("plans/prod/day.yaml", DAY);
    scratch.write(
        "ci/build.yaml",
        "name: build\nextends: {template: ../plans/prod/day.yaml}\nsteps: []\n",
    );
    scratch.write("chart/values.yaml", "pools: {{ .Values.pools }}\n---\nextends: 1\n");
    scratch.write("chart/binary.yaml", [0xff, 0x00, 0xfe]);
    scratch.bash("mkdir .git; ln -s .. ci/up; ln -s self ci/self; ln -s gone ci/gone.yaml; mkfifo ci/pipe.yaml").ok();
    scratch.run("factor plans/prod").exits(0).says("Every plan means what it did");
    assert!(scratch.read("plans/prod/day.yaml").contains("pool_defaults"));
}

#[test]
fn no_proof_is_claimed_for_what_could_not_be_read() {
    let scratch = Scratch::new();
    scratch.write("plans/prod/day.yaml", DAY).write("old/hiveplan.yaml", "environments: [");
    scratch
        .bash("mkdir .git; hiveplan factor plans/prod")
        .exits(0)
        .says("old/hiveplan.yaml cannot be read")
        .says("Every plan that was found means");
}

/// The disk, as a user sees it who may not enter folders named `locked`. Tests may run as root.
struct WithLockedFolders;

impl Files for WithLockedFolders {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Disk.read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        Disk.list(folder)
    }

    fn is_folder(&self, path: &Path) -> bool {
        Disk.is_folder(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Disk.real_path(path)
    }

    fn folders_and_yaml(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        if folder.ends_with("locked") {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Disk.folders_and_yaml(folder)
    }
}

#[test]
fn a_locked_folder_stops_a_rewrite_only_if_it_is_in_an_environment() {
    let scratch = Scratch::new();
    scratch.write("hiveplan.yaml", "environments: {dev: {plans: dev}, prod: {plans: prod}}");
    scratch.write("prod/day.yaml", DAY).write("data/locked/notes.txt", "");
    let workspace = Workspace::new(&WithLockedFolders);
    let scopes = workspace.scopes(&[scratch.path("prod")], None).unwrap();
    assert_eq!(workspace.factor(&scopes).unwrap().len(), 1);

    scratch.write("dev/locked/day.yaml", extending("../../prod/day.yaml"));
    let error = workspace.factor(&scopes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert!(error.to_string().contains("dev/locked cannot be read"), "{error}");
}
