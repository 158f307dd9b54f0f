//! The timetable: what is due, what `check` finds in it, and what `diff`, `status` and `simulate` make of it.

use serde_json::{Value, json};

use crate::schemas::errors;
use crate::support::cli::{Run, Scratch, repository};

const OFFICE_HOURS: &str = "{timezone: Europe/Berlin, default: a, rules: [{plan: b, days: mon-fri, hours: '07:00-19:00'}]}";

/// The plans `a`, `b` and `c` each have one pool, of their own name.
fn with(schedule: &str) -> Scratch {
    let scratch = Scratch::new();
    for name in ["a", "b", "c"] {
        let plan = format!(
            "name: {name}\ndefault_pool: {name}\npools: {{{name}: {{fraction: 1, parallelism: 2}}}}\n"
        );
        scratch.write(&format!("plans/{name}.yaml"), plan);
    }
    scratch.write(
        "hiveplan.yaml",
        format!("environments:\n  prod:\n    plans: plans\n    schedule: {schedule}\n"),
    );
    scratch
}

fn with_rules(rules: &str) -> Scratch {
    with(&format!("{{timezone: Europe/Berlin, default: a, rules: [{rules}]}}"))
}

fn switches(report: &Value) -> Value {
    report["switches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|switch| json!([switch["at"], switch["plan"]]))
        .collect()
}

#[test]
fn random_timetables_switch_when_a_second_implementation_says() {
    let cases =
        Run::of(Scratch::new().command("python3").arg(repository("tests/support/timetables.py")))
            .exits(0)
            .json();
    let mut total = 0;
    for case in cases.as_array().unwrap() {
        let scratch = with(&case["schedule"].to_string());
        let report =
            scratch.run(&format!("schedule --format json --at {}", case["at"])).exits(0).json();
        assert_eq!(
            (&report["due"], switches(&report)),
            (&case["due"], case["switches"].clone()),
            "{}",
            case["schedule"]
        );
        // `check` has foreseen each of them, also those that only a clock change makes.
        for switch in report["switches"].as_array().unwrap() {
            assert_eq!(
                switch["hazards"][0]["names"],
                json!([switch["from"]]),
                "{}: {switch}",
                case["schedule"]
            );
            total += 1;
        }
    }
    assert!(total > 3000, "{total}");
}

#[test]
fn days_and_times_may_be_typed_in_many_ways() {
    let families: [&[&str]; 8] = [
        &[
            "days: mon-fri",
            "days: Monday to Friday",
            "days: MON – FRI",
            "days: [mon, tue, wed-fri]",
            "days: weekdays",
            "days: Mo Tu We Th Fr",
        ],
        &["days: 'fri,sat,sun,mon'", "days: Fri-Mon", "days: Fridays and weekends; mon"],
        &[
            "hours: 07:00-19:00",
            "hours: '7:00 - 19:00'",
            "hours: 7am-7pm",
            "hours: 0700-1900",
            "hours: 7-19",
            "hours: [7.00-12.00, 12:00-19:00]",
        ],
        &["hours: 22:00-24:00", "hours: 22:00-0:00", "hours: 10 PM to 12 AM"],
        &["hours: 08:30-06:00", "hours: 0830-0600", "hours: 8:30am-6am"],
        &["hours: 08:30-24:00", "hours: 8:30-0", "hours: 8:30-0:00"],
        &["days_of_month: '30,31,1'", "days_of_month: [1st, 30-31]"],
        &[
            "dates: [2027-12-24, 2027-12-25]",
            "dates: 2027-12-24..2027-12-25",
            "dates: '24.12.2027, 2027/12/25'",
        ],
    ];
    for family in families {
        let mut all = family.iter().map(|keys| {
            let report = with_rules(&format!("{{plan: B, {keys}}}"))
                .run("schedule --format json --at 2027-12-01")
                .exits(0)
                .json();
            assert_eq!(errors("schedule", &report), [""; 0]);
            (keys, switches(&report))
        });
        let first = all.next().unwrap().1;
        assert_ne!(first, json!([]));
        all.for_each(|(keys, found)| assert_eq!(found, first, "{keys}"));
    }
}

#[test]
fn what_could_be_misread_is_refused_at_its_place() {
    for (keys, advice) in [
        ("days: 1-5", "by name"),
        ("days: ", "is empty"),
        ("days: []", "is empty"),
        ("days: sat,sun", "has no key `sun`"),
        ("hours: 9-5", "morning or evening"),
        ("hours: 9:00-5:00", "morning or evening"),
        ("hours: 8:30-6", "morning or evening"),
        ("hours: 08:30-06", "morning or evening"),
        ("hours: 0830-6", "morning or evening"),
        ("hours: 12:30-1:30", "morning or evening"),
        ("hours: 11.45 to 10", "morning or evening"),
        ("days: weekdays-sat", "by name"),
        ("days: weekend to Monday", "by name"),
        ("days: weekdays - fri", "by name"),
        ("days: sun weekdays-sat", "by name"),
        ("days_of_month: last 2nd", "from 1 to 31"),
        ("hours: 9-5pm", "morning or evening"),
        ("hours: '07:00'", "another end"),
        ("hours: 7:00-25:00", "a start and an end"),
        ("hours: é:é-éé", "a start and an end"),
        ("days_of_month: 25-5", "across a month's end"),
        ("days_of_month: 32", "from 1 to 31"),
        ("dates: 01/02/2027", "year first"),
        ("dates: 2027-02-29", "year first"),
    ] {
        with_rules(&format!("{{plan: b, {keys}}}"))
            .run("check")
            .exits(1)
            .says(advice)
            .says("hiveplan.yaml:4:");
    }
    with("{timezone: Berlin, default: a}").run("check").exits(1).says("such as Europe/Berlin");
    with(OFFICE_HOURS).run("schedule --at 2027-10-31T02:30").exits(2).says("skips or repeats");
    with("[a, b]").run("schedule").exits(2).says("`schedule` has times");
    let project = with(OFFICE_HOURS).read("hiveplan.yaml");
    assert_eq!(errors("project", &serde_yaml::from_str(&project).unwrap()), [""; 0]);
    assert_eq!(
        errors("project", &serde_yaml::from_str(&project.replace("hours", "hour")).unwrap()).len(),
        1
    );
}

#[test]
fn check_finds_unusable_plans_and_rules_that_never_win() {
    with_rules("{plan: d, days: sat}").run("check").exits(1).says("no plan `d`");
    with_rules("{plan: d, days: sat}").run("schedule").exits(1).says("no plan `d`");
    with_rules("{plan: b, days: sat}")
        .edit("plans/b.yaml", "name: b", "name: b\nstatus: disabled")
        .run("check")
        .exits(1)
        .says("is disabled");
    for rules in [
        "{plan: b, days: mon-fri}, {plan: c, days: tue, hours: 9:00-10:00}",
        "{plan: c, days: mon, dates: 2027-12-24}",
    ] {
        with_rules(rules).run("check").exits(1).says("this rule never makes `c` due");
    }
    for rules in [
        "{plan: b, days: mon-fri}, {plan: c, days: fri, hours: 23:00-00:30}",
        "{plan: b, days_of_month: last}, {plan: c, days: fri, days_of_month: 30}",
    ] {
        with_rules(rules).run("check").exits(0);
    }
}

#[test]
fn check_warns_of_the_switches_that_can_happen_and_of_no_others() {
    let pairs = |rules: &str| {
        let output = with_rules(rules).run("check").all();
        let found = output
            .split("each switch from ")
            .skip(1)
            .map(|rest| rest[..10].replace(['`', ' '], "").replace("to", ">"));
        found.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(pairs("{plan: b, days: mon}, {plan: c, days: wed}"), "a>b a>c b>a c>a");
    assert_eq!(pairs("{plan: b, days: mon}, {plan: c, days: tue}"), "a>b b>c c>a");
}

/// A dump in which all three plans are on the server.
fn with_active(name: &str) -> Scratch {
    let scratch = with(OFFICE_HOURS);
    scratch.write(
        "all.sql",
        scratch.run("compile").ok() + &format!("ALTER RESOURCE PLAN {name} ACTIVATE;"),
    );
    scratch.run("rehearse all.sql --dump-to live.tsv").ok();
    scratch
}

#[test]
fn the_wrong_plan_for_the_hour_is_a_difference_after_ten_minutes() {
    for (active, time, code) in [
        ("a", "06:59", 0),
        ("a", "07:09", 0),
        ("a", "07:11", 3),
        ("b", "07:00", 0),
        ("b", "06:59", 3),
        ("c", "07:01", 3),
    ] {
        for command in ["diff", "status"] {
            let run = with_active(active)
                .run(&format!("{command} --check --live live.tsv --at 2027-01-04T{time}"))
                .exits(code);
            assert_eq!(
                run.all().contains("the wrong plan is active for the hour"),
                code == 3,
                "{command} {active} {time}"
            );
        }
    }
    with_active("a")
        .run("diff plans/a.yaml --check --live live.tsv --at 2027-01-04T12:00")
        .exits(3)
        .says("`b` is due, but is not active");
}

#[test]
fn the_summary_shows_the_switches_that_move() {
    let (old, new) = (
        with(OFFICE_HOURS),
        with(
            &OFFICE_HOURS
                .replace("07:00", "06:30")
                .replace("rules: [", "rules: [{plan: a, dates: 2027-12-24}, "),
        ),
    );
    let summary = |base: &Scratch| {
        new.run(&format!(
            "diff --format markdown --at 2027-01-03 --live {}",
            base.path("").display()
        ))
        .ok()
    };
    let rows: Vec<String> =
        summary(&old).lines().filter(|line| line.contains(" | `")).map(str::to_owned).collect();
    // 53 weeks of five days.
    assert_eq!(
        rows,
        [
            "| **added** | 06:30 | `b` | Mon, Tue, Wed, Thu, Fri (264 days in the next year) |",
            "| removed | 07:00 | `b` | Mon, Tue, Wed, Thu, Fri (265 days in the next year) |",
            "| removed | 19:00 | `a` | 2027-12-24 |",
        ]
    );
    assert!(!summary(&old).contains("No differences") && summary(&new).contains("No differences"));
}

#[test]
fn cron_and_systemd_run_each_minute_and_need_the_checkout_only_for_its_instances() {
    let scratch = with(OFFICE_HOURS);
    scratch.edit(
        "hiveplan.yaml",
        "plans: plans",
        "plans: plans\n    url_variable: PROD\n    role: admin",
    );
    scratch.bash("mkdir \"50% o'clock\" && mv plans hiveplan.yaml 50*").ok();
    let print =
        |flags: &str| scratch.bash(&format!("cd 50* && hiveplan schedule {flags}")).exits(0);
    print("--format cron").says("will refuse each switch from `a` to `b`");
    // As cron hands it to the shell.
    let run_line = || {
        let cron = print("--format cron --drain");
        let line = cron.stdout.lines().find_map(|line| line.strip_prefix("* * * * * ")).unwrap();
        assert!(cron.stderr.is_empty() && !line.replace("\\%", "").contains('%'));
        scratch
            .bash(&format!("export PROD=jdbc:hive2://127.0.0.1:1; {}", line.replace("\\%", "%")))
            .exits(2)
    };
    run_line().says("Server 127.0.0.1:1\n");
    print("--format systemd --drain")
        .says("OnCalendar=minutely\n")
        .says("WorkingDirectory=~\n")
        .says(" activate --due --quiet --drain --role admin\n");

    scratch.edit(
        "50% o'clock/hiveplan.yaml",
        "url_variable: PROD",
        "instances: [{url_variable: PROD}]",
    );
    run_line().says("Server 127.0.0.1:1, environment prod\n");
    print("--format systemd --drain").says("50%% o'clock\n").says(" --drain --env prod\n");
    Scratch::new().run("schedule --format cron").exits(0).says("set HIVEPLAN_URL");
}

#[test]
fn the_job_logs_in_as_a_command_in_the_same_shell_does() {
    let scratch = with(OFFICE_HOURS);
    scratch.edit(
        "hiveplan.yaml",
        "plans: plans",
        "plans: plans\n    user: ci\n    password_file: /ci",
    );
    let line = |variables: &str| {
        let cron = scratch.bash(&format!("{variables} hiveplan schedule --format cron")).exits(0);
        cron.stdout.split_once(" --quiet ").unwrap().1.trim_end().to_owned()
    };
    assert_eq!(line("HIVEPLAN_ROLE=admin"), "--role admin --user ci --password-file /ci");
    // One user's password is not sent for another.
    assert_eq!(
        line("HIVEPLAN_USER=dora HIVEPLAN_CONNECT=beeline"),
        "--user dora --connect beeline"
    );
    scratch.edit(
        "hiveplan.yaml",
        "plans: plans",
        "plans: plans\n    instances: [{url_variable: A}]",
    );
    assert_eq!(line("HIVEPLAN_PASSWORD_FILE=/own"), "--env prod --password-file /own");
}

#[test]
fn a_unit_runs_as_the_account_that_printed_it_and_root_is_warned_of() {
    let scratch = with(OFFICE_HOURS);
    let unit = |variables: &str| {
        scratch
            .bash(&format!("env -u USER -u LOGNAME {variables} hiveplan schedule --format systemd"))
    };
    let own = unit("USER=dba").says("\nUser=dba\n").says("kinit");
    assert!(!own.stderr.contains("root"));
    unit("LOGNAME=dba").says("\nUser=dba\n");
    unit("USER=root").says("will run as root");
    unit("").says("\n#User=\n").says("will run as root");
    scratch.run("schedule --format cron").says("kinit");
}

#[test]
fn a_replay_counts_the_queries_that_a_switch_kills_and_a_drain_saves() {
    // Two run across 07:00 in Berlin, one is queued then, and one is over by then.
    let history = "submit_time,user,run_ms\n2027-01-04T05:00:00Z,u,60000\n2027-01-04T05:58:00Z,u,300000\n\
        2027-01-04T05:59:00Z,u,600000\n2027-01-04T05:59:30Z,u,1000\n";
    let scratch = with(OFFICE_HOURS);
    let report = scratch
        .write("history.csv", history)
        .run("simulate --env prod --history history.csv --format json")
        .exits(0)
        .json();
    assert_eq!(errors("simulate", &report), [""; 0]);
    let [plain, drained] = [0, 1].map(|index| &report["plans"][index]);
    assert_eq!(plain["switches"], json!({"count": 1, "killed": 2, "longest_drain_ms": 0}));
    assert_eq!(
        drained["switches"],
        json!({"count": 1, "killed": 0, "longest_drain_ms": 9 * 60_000})
    );
    assert_eq!((&plain["tez_ams"], &drained["tez_ams"]), (&json!(2), &json!(4)));
    assert_eq!(
        (&drained["pools"]["a"]["finished"], &drained["pools"]["b"]["wait_ms"]["max"]),
        (&json!(3), &json!(30_000))
    );
    scratch
        .run("simulate --env prod --history history.csv --format html")
        .exits(0)
        .says("killed by them");
}

/// How many queries the plain switches kill.
fn killed_by_switches(schedule: &str, history: &str) -> Value {
    let scratch = with(schedule);
    let run = scratch
        .write("history", history)
        .run("simulate --env prod --history history --format json");
    run.exits(0).json()["plans"][0]["switches"]["killed"].clone()
}

#[test]
fn a_time_with_no_zone_is_on_the_clock_of_the_schedule() {
    // Each runs for five minutes, and the switch is at 07:00 in Berlin.
    for (column, time, killed) in [
        ("submit_time", "2027-01-04 06:58:00", 1),
        ("submit_time", "2027/07/05 06:58:00", 1),
        ("submit_time", "2027-01-04T05:58:00", 0),
        ("submit_time", "2027-01-04 05:58:00 UTC", 1),
        ("submit_time", "2027-01-04T06:58:00Z", 0),
        ("submit_time", "1799042280000", 1),
        ("start_time_utc", "2027-07-05 04:58:00", 1),
        ("start_time", "2027-07-05 06:58:00", 1),
    ] {
        let history = format!("{column},end_user,execution_duration\n{time},u,300000");
        assert_eq!(killed_by_switches(OFFICE_HOURS, &history), killed, "{column} {time}");
    }
    for (time, why) in [("2027-03-28 02:30:00", "skips that time"), ("5000", "needs dates")] {
        with(OFFICE_HOURS)
            .write("h.csv", format!("submit_time,user,run_ms\n{time},u,1000"))
            .run("simulate --env prod --history h.csv")
            .exits(1)
            .says(why);
    }
}

/// As Hive 3 logs a query while no plan is active, with no word of its zone.
fn logged(id: usize, start: &str, end: &str, seconds: u32) -> String {
    let line = |time: &str, text: &str| format!("{time}:00,001  INFO [Thread-{id}] {text}\n");
    let id = format!("hive_20271031000000_{id}");
    line(start, &format!("ql.Driver: Compiling command(queryId={id}): SELECT 1"))
        + &line(start, &format!("ql.Driver: Executing command(queryId={id}): SELECT 1"))
        + &line(start, &format!("tez.TezTask: Subscribed to counters: [] for queryId: {id}"))
        + &line(start, "tez.TezTask: Dag name: x")
        + &line(
            end,
            &format!(
                "ql.Driver: Completed executing command(queryId={id}); Time taken: {seconds} seconds"
            ),
        )
}

#[test]
fn an_hour_that_the_clock_repeats_is_replayed_twice() {
    // On that night Berlin goes from 03:00 back to 02:00. Only after the second 02:58 comes 03:00.
    let schedule =
        "{timezone: Europe/Berlin, default: a, rules: [{plan: b, hours: '03:00-19:00'}]}";
    for (times, killed) in [
        ("01:50 02:20 02:40 02:58", 0),
        ("02:30 02:58 02:01 02:30 02:58", 1),
        ("03:20 02:58 02:30 02:01 02:58", 1),
    ] {
        let rows = times.split(' ').map(|time| format!("2027-10-31 {time}:00,u,300000\n"));
        let history = format!("submit_time,user,run_ms\n{}", rows.collect::<String>());
        assert_eq!(killed_by_switches(schedule, &history), killed, "{times}");
    }
    let early = logged(1, "2027-10-31T02:40", "2027-10-31T02:41", 60);
    let again = logged(2, "2027-10-31T02:30", "2027-10-31T02:31", 60);
    let across = logged(3, "2027-10-31T02:58", "2027-10-31T03:03", 300);
    assert_eq!(killed_by_switches(schedule, &(early + &again + &across)), 1);
}

#[test]
fn a_log_is_on_the_clock_of_the_schedule_unless_it_tells_its_own() {
    let log = logged(1, "2027-01-04T06:58", "2027-01-04T07:03", 300);
    assert_eq!(killed_by_switches(OFFICE_HOURS, &log), 1);
    // A later line shows that this server's clock is UTC.
    let tells = "2027-01-04T08:00:00,001  INFO [t] operation.SQLOperation: [opType=EXECUTE_STATEMENT, queryId=q, startTime=1799049600001, x]\n";
    assert_eq!(killed_by_switches(OFFICE_HOURS, &(log + tells)), 0);
    let log = logged(1, "2027-01-04T05:58", "2027-01-04T06:03", 300);
    assert_eq!(killed_by_switches(OFFICE_HOURS, &(log + tells)), 1);
}

#[test]
fn a_zone_that_is_not_what_it_seems_gets_a_warning_and_still_works() {
    for (zone, offset, meant) in [
        ("Etc/GMT-3", "UTC+03:00", Some("America/Sao_Paulo")),
        ("etc/gmt+8", "UTC-08:00", Some("Asia/Singapore")),
        ("Etc/GMT-14", "UTC+14:00", Some("Pacific/Kiritimati")),
        ("EST", "UTC-05:00", Some("America/New_York")),
        ("mst", "UTC-07:00", Some("America/Denver")),
        ("GMT", "UTC", Some("Europe/London")),
        ("America/New_York", "UTC-04:00", None),
        ("Asia/Kolkata", "UTC+05:30", None),
        ("CET", "UTC+02:00", None),
        ("Etc/GMT+0", "UTC", None),
    ] {
        let scratch = with(&format!("{{timezone: {zone}, default: a}}"));
        let said = scratch.run("check").exits(0).all();
        assert_eq!(said.contains("warning[misleading-time-zone]"), meant.is_some(), "{said}");
        assert!(meant.is_none_or(|meant| said.contains(meant) && said.contains(offset)), "{said}");
        let command = "schedule --at 2027-07-05T11:30Z";
        scratch.run(command).exits(0).says(&format!(", {offset}): a"));
        assert_eq!(scratch.run(&format!("{command} --format json")).json()["offset"], offset);
    }
}
