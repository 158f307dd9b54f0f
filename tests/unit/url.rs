//! JDBC URLs against the answers of Hive's own driver, and their secrets.

use serde_json::Value;

use super::JdbcUrl;
use crate::connect::secrets::secrets;

/// tests/data/jdbc-urls/ParseUrl.java recorded these.
fn accepted_by_the_driver() -> Vec<Value> {
    let lines = include_str!("../data/jdbc-urls/answers.jsonl").lines();
    let answers = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
    answers.filter(|answer| answer.get("refused").is_none()).collect()
}

#[test]
fn hosts_and_settings_are_those_that_the_driver_reads() {
    let answers = accepted_by_the_driver();
    assert!(answers.len() > 30);
    for answer in answers {
        let text = answer["url"].as_str().unwrap();
        let url = JdbcUrl::parse(text);
        assert_eq!(url.text(), text);
        assert_eq!(url.start, format!("jdbc:hive2://{}", answer["hosts"].as_str().unwrap_or("")));
        let settings = answer["settings"].as_object().unwrap();
        for key in settings.keys().map(String::as_str).chain(["user", "password", "a", "c"]) {
            let expected = settings.get(key).and_then(Value::as_str);
            assert_eq!(url.setting(key).as_deref(), expected, "{key} of {text}");
        }
    }
}

#[test]
fn an_address_has_hosts_and_ports_alone() {
    for (text, address) in [
        ("hs2:10000", "hs2:10000"),
        ("hs2/db;password=x", "hs2"),
        ("z1:2181,z2:2181/;serviceDiscoveryMode=zooKeeper", "z1:2181,z2:2181"),
        ("[::1]:10000/;principal=hive/_HOST@EXAMPLE.TEST", "[::1]:10000"),
        ("hs2:10000;user=ann;password=p@ss/word", "hs2:10000"),
        ("hs2:10000?password=x", "hs2:10000"),
        ("hs2:10000&password=x", "hs2:10000"),
        ("ann:p@ss@hs2:10000/db", "hs2:10000"),
        ("ann:pa/ss@hs2:10000/db", "hs2:10000"),
        ("/db;user=ann", ""),
    ] {
        assert_eq!(JdbcUrl::parse(&format!("jdbc:hive2://{text}")).address(), address, "{text}");
    }
}

#[test]
fn no_part_of_a_password_is_left_in_a_quoted_url() {
    for password in
        ["Pl&umTree", "Pl#umTree", "Pl?um;Tree", "Plum=Tree==", "Pl%26um", "P^l/u@m:T", "Plüm Tree"]
    {
        for (before, after) in [("/;", ";ssl=true"), ("/db;user=mia;", ""), (";", ";user=mia")] {
            let url =
                JdbcUrl::parse(&format!("jdbc:hive2://h:1{before}password={password}{after}"));
            assert_eq!(
                url.secrets().blank(&format!("Uri: {}: refused", url.text())),
                format!("Uri: jdbc:hive2://h:1{before}password=***{after}: refused")
            );
        }
    }
}

#[test]
fn secrets_are_blanked_when_decoded_cut_short_overlapping_or_unknown() {
    let url = "jdbc:hive2://h:1/;password=Pl%26um;trustStorePassword=Pl%26umTree;jwt=eyJ/abc";
    let secrets = JdbcUrl::parse(url).secrets();
    assert_eq!(secrets.blank("not Pl&umTree or Pl&um"), "not *** or ***");
    assert_eq!(secrets.blank("url: h:1;jwt=eyJ. Are you"), "url: h:1;jwt=*** Are you");
    assert_eq!(secrets.blank("/;keyStorePassword=other;a=b"), "/;keyStorePassword=***;a=b");
    assert_eq!(secrets.blank("bad token (state=08S01,code=0)"), "bad token (state=08S01,code=0)");
}

#[test]
fn in_an_http_url_an_ampersand_ends_a_secret() {
    for (url, shown) in [
        ("https://h/jmx?token=a;b&qry=x", "https://h/jmx?token=***&qry=x"),
        ("https://ann:Pl&um@h:1/jmx", "https://ann:***@h:1/jmx"),
        ("https://ann:Pl#um@h:1/jmx", "https://ann:***@h:1/jmx"),
        ("https://h:1/jmx?qry=a@b", "https://h:1/jmx?qry=a@b"),
    ] {
        assert_eq!(secrets(url).blank(url), shown);
    }
}

#[test]
fn a_setting_replaces_the_one_before_it_and_leaves_the_rest() {
    for (before, after) in [
        ("h:1", "h:1/;user=a%20b"),
        ("h:1?x=1", "h:1/;user=a%20b?x=1"),
        ("h:1/db;user=c;ssl=true;#y=2", "h:1/db;ssl=true;user=a%20b#y=2"),
    ] {
        let mut url = JdbcUrl::parse(&format!("jdbc:hive2://{before}"));
        url.set("user", "a b");
        assert_eq!(url.text(), format!("jdbc:hive2://{after}"));
    }
}
