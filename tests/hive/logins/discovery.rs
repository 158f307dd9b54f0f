//! Several servers behind one URL of ZooKeeper's.

use std::net::TcpListener;

use itertools::Itertools as _;

use super::{Door, LOCKED, Port, STORE_PASSWORD, Secured, User, lab_file, version};

/// How often the server has put a plan live, by its own log.
fn loads(server: &Secured) -> usize {
    let log = server.read("hive.log");
    let commands = log.lines().filter(|line| line.contains("Executing command"));
    let statements = commands.filter_map(|line| Some(line.split_once("): ")?.1));
    // The record's views quote these statements.
    let is_load = |sql: &&str| {
        sql.starts_with("REPLACE ") || sql.starts_with("ALTER RESOURCE") && sql.contains("ACTIVATE")
    };
    statements.filter(is_load).count()
}

/// The instances whose `/jmx` is read.
#[track_caller]
fn watched(user: &User, url: &str) -> Vec<String> {
    let status = user.run("status --metrics auto --format json", url, LOCKED).json();
    let name = |instance: &serde_json::Value| {
        // These servers run no workload manager, which only their `/jmx` can have told.
        assert!(instance["error"].as_str().unwrap().contains("it has no pools"), "{instance}");
        instance["name"].as_str().unwrap().to_owned()
    };
    status["instances"].as_array().unwrap().iter().map(name).collect()
}

/// With TLS and SPNEGO.
fn secured_web_ui() -> String {
    let keytab = lab_file(&format!("run-{}/services.keytab", Port::Kdc.number()));
    let settings = [
        ("use.ssl", "true"),
        ("keystore.path", &lab_file("tls/ca-key.jks")),
        ("keystore.password", STORE_PASSWORD),
        ("use.spnego", "true"),
        ("spnego.principal", "HTTP/localhost@LAB.TEST"),
        ("spnego.keytab", &keytab),
    ];
    settings.map(|(key, value)| format!("'hive.server2.webui.{key}={value}'")).join(" ")
}

fn address(server: &Secured) -> String {
    format!("localhost:{}", server.door().port)
}

#[test]
#[ignore = "tests/hive/run-logins runs it"]
fn every_registered_server_is_an_instance() {
    let user = User::new();
    let bare = "metrics log hive.server2.zookeeper.publish.configs=false";
    let first = Secured::start_in("both", Port::First, bare);
    let secured = format!("metrics log kerberos http tls {}", secured_web_ui());
    let second = Secured::start_in("both", Port::Second, &secured);
    let url = second.door().discovered();
    let named = format!("status --metrics https://localhost:{}/jmx", second.door().port + 2000);
    user.scratch.run(&named).exits(2).says("its certificate is not trusted");
    user.run(&named, &url, LOCKED).exits(2).says("it asks for SPNEGO");
    user.kinit("1h");
    user.run(&format!("{named} --format json"), &url, LOCKED).says("it has no pools");
    for _ in 0..2 {
        let before = [&first, &second].map(loads);
        user.applies(&url, LOCKED).says("has loaded the change");
        assert!(loads(&first) > before[0] && loads(&second) > before[1]);
    }
    assert_eq!(watched(&user, &url), [&first, &second].map(address));

    // Beeline is given each server's own URL, with what that server has published.
    let (pool, before) = (user.edits(), [&first, &second].map(loads));
    user.run_beeline("apply day.yaml", &url, LOCKED).exits(0).says("has loaded the change");
    assert!(loads(&first) > before[0] && loads(&second) > before[1]);
    assert!(user.plain.state()["day"].contains(&pool));

    // The ensemble's first host is down.
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    user.dumps(&url.replace("//", &format!("//{closed},")), LOCKED);
    // Or three of four say nothing.
    let silent = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let hosts = silent.iter().map(|host| host.local_addr().unwrap()).join(",");
    for _ in 0..4 {
        user.dumps(&url.replace("//", &format!("//{hosts},")), LOCKED);
    }
    let empty = Door { namespace: "nobody".into(), ..first.door().clone() };
    let advice = ["cannot find a HiveServer2 in ZooKeeper", "zooKeeperNamespace"];
    user.is_told(&empty.discovered(), LOCKED, advice);

    // A server that was killed is still registered, and the other one does the work.
    let gone = address(&first);
    drop(first);
    user.dumps(&url, LOCKED);
    let pool = user.edits();
    user.run("apply day.yaml", &url, LOCKED).exits(2).says(&gone);
    assert!(user.plain.state()["day"].contains(&pool));

    // So it does if the first takes a connection, and hangs up.
    let rude = TcpListener::bind(("127.0.0.1", Port::First.number())).unwrap();
    let hanging_up = std::thread::spawn(move || drop(rude.accept().unwrap()));
    user.dumps(&url, LOCKED);
    assert!(hanging_up.is_finished());
}

#[test]
#[ignore = "tests/hive/run-logins runs it"]
fn the_leader_of_a_pair_is_found() {
    let user = User::new();
    let options = "ha metrics log hive.zookeeper.session.timeout=12s";
    let [active, passive] = [Port::First, Port::Second].map(|port| Secured::start(port, options));
    let url = format!(
        "jdbc:hive2://localhost:{}/;serviceDiscoveryMode=zooKeeperHA;zooKeeperNamespace=hs2ActivePassiveHA",
        Port::ZooKeeper.number()
    );
    user.applies(&url, LOCKED);
    assert_eq!([&active, &passive].map(loads), [1, 0]);
    assert_eq!(watched(&user, &url), [address(&active)]);

    user.applies(&active.door().url(), LOCKED);
    let before = user.plain.state();
    user.edits();
    for run in [User::run, User::run_beeline] {
        let refused = run(&user, "apply day.yaml", &passive.door().url(), LOCKED);
        refused.exits(2).says("the passive one").says("zooKeeperHA");
    }
    assert_eq!(user.plain.state(), before);
    // Hive 4.0.1 opens no session there.
    if version() == 3 {
        user.dumps(&passive.door().url(), LOCKED);
    }

    drop(active);
    crate::pools::until("the failover", || user.run("dump", &url, LOCKED).code == 0);
    user.applies(&url, LOCKED);
    assert_eq!(loads(&passive), 1);
}
