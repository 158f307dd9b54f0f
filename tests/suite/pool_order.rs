//! Renames of pools that stand in each other's way, and the spare names that they need.

use crate::support::cli::{Scratch, changes};

/// `a(x y) b<c` is the pools a, a.x, a.y and b, which is renamed from c.
fn plan(tree: &str) -> String {
    let mut yaml = String::new();
    for word in tree.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        let (name, former) =
            word.split_once('<').map_or((word, String::new()), |(name, former)| {
                (name, format!(", renamed_from: {former}"))
            });
        yaml = match name {
            "(" => format!("{}, pools: {{", yaml.strip_suffix("}, ").unwrap()),
            ")" => yaml + "}}, ",
            _ => format!("{yaml}{name}: {{fraction: rest, parallelism: 1{former}}}, "),
        };
    }
    format!("name: p\nstatus: disabled\npools: {{{yaml}}}")
}

fn sql(live: &str, wanted: &str) -> String {
    Scratch::new()
        .write("live.yaml", plan(live))
        .write("p.yaml", plan(wanted))
        .run("diff p.yaml --live live.yaml")
        .ok()
}

/// What happens to paths: `+new`, `-gone` and `from>to`.
fn moves(live: &str, wanted: &str) -> String {
    let sql = sql(live, wanted);
    let moves = changes(&sql).into_iter().filter_map(|line| {
        let words: Vec<&str> = line.split([' ', ',', ';']).collect();
        let path = words[2].strip_prefix("p.").unwrap_or_else(|| panic!("{sql}"));
        match words[0] {
            "CREATE" => Some(format!("+{path}")),
            "DROP" => Some(format!("-{path}")),
            _ => (words[4] == "PATH").then(|| format!("{path}>{}", words[6])),
        }
    });
    moves.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_pool_is_parked_only_where_no_order_serves() {
    let cases = [
        ("etl", "etl2", "-etl +etl2"),
        ("a(e)", "a(etl)", "-a.e +a.etl"),
        ("top(e)", "top(etl)", "-top.e +top.etl"),
        ("etl etl2", "x<etl2", "etl2>x -etl"),
        ("etl etl2 x", "x", "-etl2 -etl"),
        ("etl etl2", "etl2", "etl>parked_1_pool -parked_1_pool"),
        ("a a2 b b2", "a2 b2", "a>parked_1_pool -parked_1_pool b>parked_2_pool -parked_2_pool"),
        ("a a2 parked_1_pool2", "a2 parked_1_pool2", "a>parked_2_pool -parked_2_pool"),
        ("a a2 parked_1_pool2", "a2", "a>parked_2_pool -parked_2_pool -parked_1_pool2"),
        ("a(x) a-b", "a-b", "-a.x a>parked_1_pool -parked_1_pool"),
        ("b p(c)", "b p(c2<b(d<p))", "p>parked_1_pool +p b>p.c2 +b parked_1_pool>p.c2.d -p.c2.d.c"),
        ("a", "a b<a", "a>b +a"),
        ("a(b)", "b<a.b(a<a)", "a.b>b a>b.a"),
        ("a", "a(x<a)", "a>parked_1_pool +a parked_1_pool>a.x"),
    ];
    for (live, wanted, expected) in cases {
        assert_eq!(moves(live, wanted), expected, "{live} to {wanted}");
    }
}

#[test]
fn a_parked_pool_has_its_reason() {
    assert!(sql("etl etl2", "etl2").contains("`etl` cannot be dropped beside `etl2`"));
    assert!(sql("a", "a(x<a)").contains("Another pool needs the path `a`"));
}
