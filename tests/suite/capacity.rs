//! `size` and `capacity`. The expected figures are worked out by hand from the rules in docs/capacity.md.

use serde_json::json;

use crate::check::rule_names;
use crate::schemas::errors;
use crate::support::cli::{Scratch, shipped};

const NODES: &str = "size --nodes 10 --node-memory 256g --reserved 60g";

fn example() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("examples/cluster").write("daytime.yaml", shipped("plans/daytime.yaml"));
    scratch
}

fn rules(scratch: &Scratch, code: i32) -> Vec<String> {
    let report = scratch
        .run("capacity daytime.yaml --cluster cluster.yaml --format json")
        .exits(code)
        .json();
    rule_names(&report)
}

#[test]
fn size_follows_the_rule() {
    let size = |flags: &str| example().run(&format!("{NODES} {flags}"));
    size("--executors 16")
        .says("--instances 10 --size 196g --xmx 64g --cache 128g --executors 16 --iothreads 16")
        .says("1280g in all");
    size("--executors 16 --plan daytime.yaml --am-memory 4g")
        .says("--size 183g --xmx 64g --cache 115g");
    // The headroom stops at 6g: 196 - 128 - 6.
    size("--executors 32 --name 'a b; c'").says("--cache 62g").says("--name 'a b; c'");
    size("--executors 16 --executor-memory 3g --headroom 0.25 --max-headroom 20g")
        .says("--xmx 48g --cache 136g");
    size("--executors 16 --am-memory 4").exits(2).says("give the unit");
    assert_eq!(errors("size", &size("--executors 16 --format json").json()), [""; 0]);
}

#[test]
fn too_small_a_cache_is_refused_with_what_would_fit() {
    // 37 executors leave 42g of the 39.2g needed; 40 need (160 + 6) / 0.8 + 60 = 267.5g.
    Scratch::new()
        .run(&format!("{NODES} --executors 40"))
        .exits(1)
        .says("--executors 37, or --node-memory 268g");
    Scratch::new().run(&format!("{NODES} --executors 37")).ok();
    Scratch::new().run(&format!("{NODES} --executors 38")).exits(1);
    Scratch::new().run("size --nodes 1 --node-memory 268g --reserved 60g --executors 40").ok();
    Scratch::new()
        .run("size --nodes 1 --node-memory 8g --reserved 60g --executors 1")
        .exits(1)
        .says("nothing is left");
}

#[test]
fn capacity_reads_the_clusters_own_files() {
    let scratch = example();
    let report =
        scratch.run("capacity daytime.yaml --cluster cluster.yaml --format json").exits(0).json();
    let figures = [
        "/pools/bi/executors",
        "/pools/bi/executors_per_query",
        "/pools/etl/executors",
        "/pools/etl/executors_per_query",
        "/session_ams",
        "/ams_in_queue",
        "/ams_within_limit",
        "/ams_beside_daemons",
    ];
    // 10% of 99% of 1960g holds 48 AMs of 4g, and 13g beside each daemon holds 3.
    assert_eq!(
        json!(figures.map(|pointer| report.pointer(pointer))),
        json!([112, 5.6, 48, 12.0, 2, 25, 48, 30])
    );
    assert_eq!((&report["findings"], &report["not_checked"]), (&json!([]), &json!([])));
    assert_eq!(report["fits"], true);
    assert_eq!(errors("capacity", &report), [""; 0]);
    assert_eq!(
        errors("cluster", &serde_yaml::from_str(&scratch.read("cluster.yaml")).unwrap()),
        [""; 0]
    );
}

#[test]
fn each_setting_that_breaks_a_plan_is_found() {
    let cases = [
        ("capacity-scheduler.xml", "99", "50", "does-not-fit", 1),
        ("capacity-scheduler.xml", "99", "[memory=900000,vcores=1]", "does-not-fit", 1),
        ("capacity-scheduler.xml", "llap,default", "other,default", "does-not-fit", 1),
        (
            "capacity-scheduler.xml",
            "maximum-am-resource-percent</name><value>0.1",
            "state</name><value>STOPPED",
            "does-not-fit",
            1,
        ),
        // 95% of 1960g, less 1831g for LLAP, holds 7 AMs.
        (
            "capacity-scheduler.xml",
            "maximum-am-resource-percent</name><value>0.1",
            "maximum-capacity</name><value>95",
            "does-not-fit",
            1,
        ),
        (
            "yarn-site.xml",
            "allocation-mb</name><value>200704",
            "allocation-mb</name><value>2048",
            "does-not-fit",
            1,
        ),
        (
            "capacity-scheduler.xml",
            "maximum-am-resource-percent</name><value>0.1",
            "maximum-allocation-mb</name><value>2048",
            "does-not-fit",
            1,
        ),
        (
            "capacity-scheduler.xml",
            "maximum-am-resource-percent</name><value>0.1",
            "max-parallel-apps</name><value>24",
            "does-not-fit",
            1,
        ),
        (
            "capacity-scheduler.xml",
            "maximum-am-resource-percent</name><value>0.1",
            "maximum-applications</name><value>24",
            "does-not-fit",
            1,
        ),
        ("hive-site.xml", "187392", "192512", "does-not-fit", 1),
        ("hive-site.xml", "enable.doAs", "enable.other", "management-off", 1),
        ("hive-site.xml", ">tez<", ">mr<", "management-off", 1),
        ("hive-site.xml", "queue</name><value>llap<", "queue</name><value><", "management-off", 1),
        ("hive-site.xml", "hdfs://", "abfs://", "wrong-file-system", 0),
        ("hive-site.xml", "115Gb", "40Gb", "scan-flushes-cache", 0),
        ("hive-site.xml", "1073741824", "2147483648", "tez-memory", 0),
        (
            "cluster.yaml",
            "nodes: 10",
            "nodes: 10\nsettings: {hive.tez.java.opts: -server -Xmx4g}",
            "tez-memory",
            0,
        ),
    ];
    for (file, from, to, rule, code) in cases {
        let scratch = example();
        scratch
            .edit("cluster.yaml", "conf_dir", "hadoop_version: 3.4\nconf_dir")
            .edit(file, from, to);
        let mut found = rules(&scratch, code);
        found.dedup();
        assert_eq!(found, [rule], "{to}");
    }
}

#[test]
fn a_count_of_tasks_stands_for_bytes() {
    // Tez aims for 1.7 x 160 = 272 tasks, of 50 MiB to 1 GiB each.
    for (tasks, bytes) in [(100_i64, 100_i64 * (50 << 20)), (1000, 1000 << 30)] {
        let scratch = example();
        scratch.edit(
            "daytime.yaml",
            "HDFS_BYTES_READ > 500000000000",
            &format!("DAG_TOTAL_TASKS > {tasks}"),
        );
        assert_eq!(
            scratch.run("capacity daytime.yaml --cluster cluster.yaml --format json").json()["task_limit_bytes"]
                ["huge_scan"],
            bytes
        );
    }
}

#[test]
fn what_is_not_known_is_said_and_what_is_broken_is_refused() {
    let capacity = |scratch: &Scratch| scratch.run("capacity daytime.yaml --cluster cluster.yaml");
    capacity(example().write("cluster.yaml", "nodes: 10\nexecutors: 16"))
        .exits(0)
        .says("Not checked: the queue's AM limit");
    capacity(example().write("cluster.yaml", "nodes: 10\ncach: 4g")).exits(1).says("write `cache`");
    capacity(example().edit("tez-site.xml", "4096", "4g")).exits(1).says("tez-site.xml:3");
    capacity(example().edit("tez-site.xml", "</configuration>", ""))
        .exits(1)
        .says("this is not XML");
}

#[test]
fn sizes_that_cannot_all_be_true_are_refused() {
    let scratch = Scratch::new();
    let capacity = |keys: &str| {
        scratch
            .copy("plans")
            .write("c.yaml", format!("nodes: 4\nexecutors: 8\nnode_memory: 100g\n{keys}"))
            .run("capacity daytime.yaml --cluster c.yaml")
    };
    let cases = [
        ("daemon_memory: 101g", "a node has only 100g"),
        ("cache: 91g\ndaemon_memory: 90g", "a daemon has only 90g"),
        ("queue_memory: 401g", "the cluster has only 400g"),
    ];
    for (keys, cause) in cases {
        capacity(keys).exits(1).says(cause).says("c.yaml:4:");
    }
    capacity("cache: 900g\ndaemon_memory: 100g\nqueue_memory: 500g\nother_nodes: 1\nsettings: {hive.llap.io.allocator.mmap: true}").exits(0);
}

/// The defaults are those of `HiveConf` in the jars of 4.0.1, 4.1.0 and 4.2.0.
#[test]
fn the_engine_is_tez_by_default_from_hive_4_1() {
    let scratch = Scratch::new();
    scratch
        .write("plan.yaml", "name: p\ndefault_pool: a\npools: {a: {fraction: 1, parallelism: 1}}")
        .write("hive-site.xml", "<configuration/>");
    for (release, is_off) in [
        ("", true),
        ("hive_version: 4.0.1", true),
        ("hive_version: 4.1", false),
        ("hive_version: 4.2.0", false),
    ] {
        let run = scratch
            .write("cluster.yaml", format!("nodes: 2\nhive_site: hive-site.xml\n{release}"))
            .run("capacity plan.yaml --cluster cluster.yaml");
        assert_eq!(run.all().contains("hive.execution.engine is mr"), is_off, "{}", run.all());
        assert_eq!(run.all().contains("hive_version: 4.1`"), release.is_empty());
    }
}

fn property(name: &str, value: &str) -> String {
    format!("<property><name>{name}</name><value>{value}</value></property>")
}

/// The example's folder, with further properties at the end of some files.
fn report_with(additions: &[(&str, String)]) -> serde_json::Value {
    let scratch = example();
    for (file, properties) in additions {
        if !scratch.path(file).exists() {
            scratch.write(file, "<configuration></configuration>");
        }
        scratch.edit(file, "</configuration>", &format!("{properties}</configuration>"));
    }
    scratch.run("capacity daytime.yaml --cluster . --nodes 10 --format json").json()
}

#[test]
fn each_file_counts_for_those_who_load_it_and_final_holds() {
    let am = |value: &str| property("tez.am.resource.memory.mb", value);
    let step = property("yarn.scheduler.minimum-allocation-mb", "3072");
    let cases = [
        (vec![("hive-site.xml", am("2048")), ("hiveserver2-site.xml", am("3072"))], json!(3072)),
        (
            vec![("core-site.xml", am("2048").replace("</value>", "</value><final>true</final>"))],
            json!(2048),
        ),
        (vec![("hive-site.xml", am("${size}") + &property("size", "2048"))], json!(2048)),
        (vec![("hive-site.xml", am("${env.SIZE}"))], json!(null)),
        (vec![("yarn-site.xml", step.clone())], json!(6144)),
        (vec![("hive-site.xml", step), ("capacity-scheduler.xml", am("1024"))], json!(4096)),
    ];
    for (additions, memory) in cases {
        assert_eq!(report_with(&additions)["am_memory_mb"], memory, "{additions:?}");
    }
}

#[test]
fn fits_is_not_said_of_a_queue_whose_partition_or_tenants_are_unknown() {
    let scheduler = |key: &str, value: &str| {
        ("capacity-scheduler.xml", property(&format!("yarn.scheduler.capacity.{key}"), value))
    };
    for additions in [
        vec![
            scheduler("root.default-node-label-expression", "fast"),
            scheduler("root.llap.capacity", "0"),
        ],
        vec![scheduler("queue-mappings", "g:science:llap")],
        vec![scheduler("mapping-rule-format", "json")],
        vec![scheduler("resource-calculator", "DominantResourceCalculator")],
        vec![scheduler("root.default.capacity", "50")],
        vec![("hive-site.xml", property("hive.llap.daemon.queue.name", "lapp"))],
        vec![("hive-site.xml", property("hive.llap.daemon.queue.name", "default"))],
        vec![("hive-site.xml", property("hive.server2.enable.doAs", "${env.AS}"))],
        vec![("yarn-site.xml", property("yarn.scheduler.maximum-allocation-mb", "8192"))],
        // 95% holds the AMs only while the other queue lends it memory.
        vec![
            scheduler("root.llap.capacity", "95"),
            scheduler("root.default.capacity", "5"),
            scheduler("root.llap.user-limit-factor", "2"),
        ],
        vec![("hive-site.xml", property("hive.llap.daemon.queue.name", "${env.Q}"))],
        vec![("yarn-site.xml", property("yarn.resourcemanager.scheduler.class", "FairScheduler"))],
    ] {
        let report = report_with(&additions);
        assert_eq!(
            (&report["fits"], &report["findings"]),
            (&json!(null), &json!([])),
            "{additions:?}"
        );
        assert_ne!(report["not_checked"], json!([]));
    }
}

#[test]
fn advice_and_limits_follow_the_queue() {
    let queue = |percent: &str| {
        let keys = [
            ("capacity", "5"),
            ("maximum-capacity", "5"),
            ("maximum-am-resource-percent", percent),
        ];
        let keys = keys.map(|(key, value)| {
            property(&format!("yarn.scheduler.capacity.root.llap.{key}"), value)
        });
        report_with(&[
            ("capacity-scheduler.xml", keys.concat()),
            ("hive-site.xml", property("hive.llap.daemon.queue.name", "default")),
        ])
    };
    // 5% of 1960g holds 24 AMs of 4g, whatever the percentage.
    for report in [queue("1"), queue("100")] {
        assert_eq!(report["ams_within_limit"], 24);
        assert!(report["findings"][0].to_string().contains("enlarge the queue"));
    }
}

#[test]
fn nothing_is_guessed_in_silence() {
    let warehouse = ("hive-site.xml", property("hive.metastore.warehouse.dir", "/warehouse"));
    let on_azure = ("core-site.xml", property("fs.defaultFS", "abfs://data@account"));
    assert!(
        report_with(std::slice::from_ref(&warehouse))["not_checked"]
            .to_string()
            .contains("fs.defaultFS")
    );
    assert_eq!(rule_names(&report_with(&[warehouse, on_azure])), ["wrong-file-system"]);
    let no_cache =
        property("hive.llap.io.memory.size", "1Gb") + &property("hive.llap.io.enabled", "false");
    assert_eq!(rule_names(&report_with(&[("hive-site.xml", no_cache)])), [""; 0]);
    let scratch = example();
    scratch
        .edit("yarn-site.xml", "minimum-allocation", "other")
        .run("capacity daytime.yaml --cluster .")
        .says("Assumed: yarn.scheduler.minimum-allocation-mb is 1024");
    scratch.write("hiveplan.yaml", "environments: {a: {plans: daytime.yaml, cluster: ., instances: [{url_variable: A}, {url_variable: B}]}}");
    scratch.run("check").says("needs 50 Tez AMs");
}

#[test]
fn size_gives_the_queue_executors_from_cores_and_a_cache_on_ssd() {
    let size = |flags: &str| example().run(&format!("{NODES} {flags}"));
    // (10 x 183g + 24 x 4g + 1g) of 20 x 196g is 49.2%, and 97g of half of that is 4.9%.
    size("--cores 16 --other-nodes 10 --plan daytime.yaml")
        .says("capacity of 50%, and a maximum-am-resource-percent of 0.05");
    size("--cores 64").says("--executors 37").says("only 37 of the 64 cores");
    // 196g - 160g - 6g is the index of 375g.
    size("--executors 40 --ssd 1t --ssd-path /ssd")
        .says("--cache 375g")
        .says("mmap=true")
        .says("mmap.path=/ssd");
    size("--executors 40 --ssd 200g").says("--cache 200g");
}

/// The example under these settings. A name that starts with a dot is the scheduler's.
fn with_settings(keys: &str, settings: &[(&str, &str)]) -> serde_json::Value {
    let settings = settings.iter().map(|(key, value)| {
        let prefix = if key.starts_with('.') { "yarn.scheduler.capacity" } else { "" };
        format!("{prefix}{key}: '{value}'")
    });
    let settings = settings.collect::<Vec<_>>().join(", ");
    let cluster =
        format!("nodes: 10\nother_nodes: 0\nconf_dir: .\nsettings: {{{settings}}}\n{keys}");
    example()
        .write("cluster.yaml", cluster)
        .run("capacity daytime.yaml --cluster cluster.yaml --format json")
        .json()
}

#[test]
fn a_setting_that_bears_on_the_queue_and_is_not_modelled_is_named() {
    let acls = [("yarn.acl.enable", "true"), (".root.acl_submit_applications", "yarn,hive admins")];
    let cases: [(&[(&str, &str)], &str); 15] = [
        (&[("yarn.node-labels.am.default-node-label-expression", "CORE")], "labelled `CORE`"),
        (&[("yarn.node-labels.enabled", "true")], "yarn.node-labels.enabled"),
        (&[("yarn.scheduler.configuration.store.class", "zk")], "out of date"),
        // A file that may be out of date is no ground for "does not fit" either.
        (
            &[
                ("yarn.scheduler.configuration.store.class", "leveldb"),
                (".root.llap.state", "STOPPED"),
            ],
            "is stopped",
        ),
        (&[("yarn.scheduler.queue-placement-rules", "app-name")], "queue-placement-rules"),
        (&[(".root.llap.maximum-application-lifetime", "3600")], "after 1h"),
        (&[(".root.default-application-lifetime", "86400")], "after 1d"),
        (&[(".user.hive.max-parallel-apps", "3")], "max-parallel-apps leaves room for 2"),
        (&[(".root.llap.max-parallel-apps", "24")], "give hadoop_version"),
        (&[(".root.llap.user-settings.hive.weight", "0.5")], "user-settings.hive.weight"),
        (&[(".root.auto-queue-creation-v2.enabled", "true")], "auto-queue-creation-v2"),
        (&[(".root.llap.reservable", "true")], "reservable"),
        (&[(".vendor-limit", "3")], "capacity.vendor-limit"),
        (&[(".root.llap.maximum-am-resource-percent", "${env.AMS}")], "variable"),
        (&acls, "acl_submit_applications"),
    ];
    for (settings, named) in cases {
        let report = with_settings("", settings);
        assert_eq!(
            (&report["fits"], &report["findings"]),
            (&json!(null), &json!([])),
            "{settings:?}"
        );
        assert!(report["not_checked"].to_string().contains(named), "{}", report["not_checked"]);
    }
    assert_eq!(with_settings("user: hive", &acls)["fits"], true);
    assert_eq!(with_settings("user: admins", &acls)["fits"], json!(null));
    let limited = [(".user.hive.max-parallel-apps", "3")];
    assert_eq!(with_settings("user: hive\nhadoop_version: 3.4.1", &limited)["fits"], false);
    assert_eq!(with_settings("user: other", &limited)["fits"], true);
}

#[test]
fn settings_with_no_bearing_on_the_queue_leave_the_verdict_alone() {
    let report = with_settings(
        "",
        &[
            (".node-locality-delay", "40"),
            (".default.minimum-user-limit-percent", "100"),
            (".schedule-asynchronously.maximum-threads", "1"),
            (".queue-mappings-override.enable", "false"),
            (".root.accessible-node-labels", "*"),
            (".root.gone.capacity", "50"),
            (".root.default.maximum-application-lifetime", "60"),
            (".root.default.vendor-limit", "3"),
            (".root.maximum-application-lifetime", "60"),
            (".root.llap.maximum-application-lifetime", "0"),
            (".root.llap.acl_submit_applications", "nobody"),
            (".root.llap.auto-create-child-queue.enabled", "false"),
            ("yarn.acl.enable", "true"),
            ("yarn.scheduler.configuration.store.class", "file"),
        ],
    );
    assert_eq!((&report["fits"], &report["not_checked"]), (&json!(true), &json!([])));
}

#[test]
fn a_setting_that_is_of_no_use_or_in_the_wrong_unit_is_named() {
    for (key, value, fits) in [
        ("hive.llap.io.memory.size", "40960", json!(true)),
        ("hive.llap.io.memory.size", "2000000", json!(true)),
        ("hive.llap.io.enabled", "no", json!(true)),
        ("hive.tez.container.size", "4", json!(true)),
        ("hive.tez.container.size", "0", json!(true)),
        ("hive.tez.java.opts", "-Xmx3276", json!(true)),
        ("hive.tez.java.opts", "-Xmx${heap}", json!(true)),
        ("hive.auto.convert.join.noconditionaltask.size", "1024", json!(true)),
        ("tez.runtime.io.sort.mb", "268435456", json!(true)),
        ("tez.grouping.max-size", "1024", json!(true)),
        ("tez.grouping.split-waves", "0", json!(true)),
        ("tez.am.resource.memory.mb", "4", json!(null)),
        ("tez.am.resource.memory.mb", "-1", json!(null)),
        ("hive.llap.daemon.yarn.container.mb", "48", json!(null)),
        ("yarn.nodemanager.resource.memory-mb", "210453397504", json!(null)),
        ("yarn.scheduler.minimum-allocation-mb", "0", json!(null)),
        ("yarn.scheduler.capacity.root.llap.capacity", "99,0", json!(null)),
        ("yarn.scheduler.capacity.root.llap.maximum-applications", "many", json!(null)),
        ("yarn.scheduler.capacity.root.llap.state", "PAUSED", json!(null)),
    ] {
        let report = with_settings("", &[(key, value)]);
        let named = format!("{key}, which is {value}: ");
        assert!(report["not_checked"].to_string().contains(&named), "{named}{report}");
        assert_eq!(report["fits"], fits, "{key}");
    }
    let unset = with_settings("", &[("hive.tez.container.size", "-1")]);
    assert!(!unset["not_checked"].to_string().contains("which is"));
    let scratch = example();
    scratch.edit("cluster.yaml", "conf_dir", "cache: 40kb\nconf_dir");
    scratch.run("capacity daytime.yaml --cluster cluster.yaml").exits(1).says("at least 1m");
}

/// The values are those that the `get` of tests/hive/yarn gives for such files on Hadoop 3.4.1.
#[test]
fn includes_a_doctype_and_a_declared_encoding_are_read_as_hadoop_reads_them() {
    let am = |value: &str| property("tez.am.resource.memory.mb", value);
    let site = |inside: &str| {
        format!(
            "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>{inside}</configuration>"
        )
    };
    let include = |href: &str| format!("<xi:include href='{href}'/>");
    let fallback = |href: &str| {
        format!("<xi:include href='{href}'><xi:fallback>{}</xi:fallback></xi:include>", am("1024"))
    };
    let scratch = example();
    scratch
        .write("a b.xml", site(&am("2048")))
        .write("final.xml", am("2048").replace("</value>", "</value><final>true</final>"))
        .write("sub/outer.xml", site(&include("inner.xml")))
        .write("sub/inner.xml", am("1024"))
        .write("inner.xml", am("3072"))
        .write("loop.xml", site(&include("sub/../tez-site.xml")));
    let run = |tez_site: &[u8]| {
        scratch
            .write("tez-site.xml", tez_site)
            .run("capacity daytime.yaml --cluster . --format json")
    };
    let url = format!("file://{}", scratch.path("a%20b.xml").display());
    for (text, memory) in [
        (site(&include("a b.xml")), 2048),
        (site(&include(&url)), 2048),
        (site(&(am("1024") + &include("a b.xml"))), 2048),
        (site(&(include("a b.xml") + &am("1024"))), 1024),
        (site(&(include("final.xml") + &am("1024"))), 2048),
        (site(&include("sub/outer.xml")), 3072),
        (site(&fallback("a b.xml")), 2048),
        (site(&(am("3072") + &fallback("missing.xml"))), 1024),
        (format!("<!DOCTYPE configuration [<!ENTITY am '2048'>]>{}", site(&am("&am;"))), 2048),
    ] {
        assert_eq!(run(text.as_bytes()).exits(0).json()["am_memory_mb"], memory, "{text}");
    }
    run(site(&(am("1024") + &include("a b.xml"))).as_bytes())
        .says("Hadoop 3.1.0 keeps")
        .says("\"a b.xml\"");
    let latin = [
        &b"<?xml version='1.0' encoding='ISO-8859-1'?><!-- caf\xe9 -->"[..],
        site(&am("2048")).as_bytes(),
    ]
    .concat();
    assert_eq!(run(&latin).exits(0).json()["am_memory_mb"], 2048);
    for (text, cause) in [
        (site(&include("missing.xml")), "cannot read missing.xml"),
        (site(&include("loop.xml")), "includes itself"),
        (site(&include("http://127.0.0.1:12200/a.xml")), "only local files"),
        (site(&include("a b.xml").repeat(101)), "more than 100 includes"),
        (
            format!("<!DOCTYPE configuration [<!ENTITY am SYSTEM 'inner.xml'>]>{}", site("&am;")),
            "entity `am`",
        ),
    ] {
        run(text.as_bytes()).exits(1).says(cause);
    }
}

/// The counts are those of tests/hive/yarn for the example, on both versions.
#[test]
fn one_user_gets_the_guaranteed_memory_times_the_factor_and_one_more_am() {
    let scratch = example();
    let fits = |slots: u32| {
        let plan = format!(
            "name: p\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: {slots}}}}}"
        );
        scratch.write("p.yaml", plan).run("capacity p.yaml --cluster . --format json").json()
    };
    // YARN starts 28, and one of those is a session pool's.
    assert_eq!(fits(26)["fits"], true);
    assert_ne!(fits(27)["fits"], false);
    assert!(
        fits(28)["findings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("one user may take in the queue has room for 28")
    );
}
