//! What no editor would send the language server. tests/editor/run has a real one drive it.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::cli::{Run, Scratch, shipped};

fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn request(id: usize, method: &str, params: &Value) -> String {
    frame(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string())
}

fn open(uri: &str, text: &str) -> String {
    let document = json!({"uri": uri, "languageId": "yaml", "version": 1, "text": text});
    frame(&json!({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": document}}).to_string())
}

fn initialize() -> String {
    request(0, "initialize", &json!({"capabilities": {}}))
}

/// All that the server says between `initialize` and `shutdown`.
fn session(scratch: &Scratch, input: &str) -> Vec<Value> {
    let input = initialize() + input + &request(0, "shutdown", &Value::Null);
    let mut replies = exchange(scratch, &input);
    replies.retain(|reply| reply["id"] != 0);
    replies
}

/// All that the server says, once it has shut down in good order.
fn exchange(scratch: &Scratch, input: &str) -> Vec<Value> {
    let end = frame(r#"{"jsonrpc": "2.0", "method": "exit"}"#);
    let input =
        std::fs::File::open(scratch.write("input", format!("{input}{end}")).path("input")).unwrap();
    let run = Run::of(scratch.command("hiveplan").arg("lsp").stdin(input)).exits(0);
    assert_eq!(run.stderr, "");
    let bodies = run
        .stdout
        .split("Content-Length: ")
        .skip(1)
        .map(|message| message.split_once("\r\n\r\n").unwrap().1);
    bodies.map(|body| serde_json::from_str(body).unwrap()).collect()
}

#[test]
fn a_malformed_message_never_ends_the_server() {
    for malformed in [
        frame("{"),
        frame("[1, 2]"),
        frame(""),
        "noise\r\n\r\n".to_owned(),
        "Content-Length: many\r\n\r\n{}".to_owned(),
        "Content-Length: 99999999999999\r\n\r\n{}".to_owned(),
        "Content-Length: 1\r\n\r\n{\"a\": 1}".to_owned(),
        request(7, "textDocument/hover", &json!(3)),
        request(7, "no/such", &Value::Null),
        open("untitled:1", "name: p"),
        open("file:///no/such/folder/p.yaml", "name: p"),
    ] {
        let replies =
            session(&Scratch::new(), &(malformed.clone() + &request(1, "no/such", &Value::Null)));
        assert!(replies.iter().any(|reply| reply["id"] == 1), "{malformed}");
    }
}

#[test]
fn any_text_and_any_position_get_an_answer() {
    let (scratch, mut rng, mut input) =
        (Scratch::new(), fastrand::Rng::with_seed(1), String::new());
    let uri = format!("file://{}", scratch.write("plans/keep", "").path("plans/p.yaml").display());
    let plan: Vec<char> = shipped("plans/teams.yaml").chars().collect();
    for _ in 0..60 {
        let mut text = plan[..rng.usize(..plan.len())].to_vec();
        for _ in 0..rng.usize(..6) {
            text.insert(
                rng.usize(..=text.len()),
                rng.choice("{}[]:,'\"#-\t\r\n&*é😀\u{feff}".chars().collect::<Vec<_>>()).unwrap(),
            );
        }
        input += &open(&uri, &String::from_iter(text));
        for method in ["completion", "hover", "definition", "inlayHint", "codeAction"] {
            let position = json!({"line": rng.u32(..40), "character": rng.u32(..50)});
            let range = json!({"start": {"line": 0, "character": 0}, "end": position});
            let params = json!({"textDocument": {"uri": uri}, "position": position, "range": range, "context": {"diagnostics": []}});
            input += &request(1, &format!("textDocument/{method}"), &params);
        }
    }
    let replies = session(&scratch, &input);
    assert_eq!(
        replies.iter().filter(|reply| reply["id"] == 1 && reply.get("error").is_none()).count(),
        300
    );
}

#[test]
fn other_yaml_is_left_alone() {
    let scratch = Scratch::new();
    scratch.copy("examples/estate");
    for (file, text) in [
        (".github/workflows/ci.yml", "name: ci\non: push\njobs: {}"),
        (".gitlab-ci.yml", "test:\n  extends: .base"),
        ("_config.yml", "title: docs"),
        ("ceph.yaml", "pools: [rbd]"),
        ("empty.yaml", ""),
        ("jobs.yaml", "pools:\n  - parallelism: 3"),
        ("compose.yaml", "extends: base.yml"),
        ("plans/notes.txt", "name: p"),
    ] {
        let uri = format!("file://{}", scratch.write(file, text).path(file).display());
        assert_eq!(session(&scratch, &open(&uri, text)).len(), 0, "{file}");
    }
}

#[test]
fn new_files_are_checked_and_findings_go_with_their_environment() {
    let scratch = Scratch::new();
    let uri = |file: &str| format!("file://{}", scratch.path(file).display());
    let last_codes = |input: &str, file: &str| {
        let replies = session(&scratch, input);
        let last = replies.iter().rfind(|reply| reply["params"]["uri"] == uri(file)).unwrap();
        last["params"]["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each["code"].clone())
            .collect::<Vec<_>>()
    };
    let typo = "name: n\npools:\n  a: {weight: 1, paralelism: 2}";
    assert_eq!(
        last_codes(&open(&uri("new/deep/p.yaml"), typo), "new/deep/p.yaml"),
        ["unknown-key"]
    );

    scratch.copy("plans/company");
    assert_eq!(
        last_codes(&open(&uri("prod/sub/p.yaml"), typo), "prod/sub/p.yaml"),
        ["unknown-key"]
    );
    let project = |from: &str, to: &str| {
        open(&uri("hiveplan.yaml"), &scratch.read("hiveplan.yaml").replace(from, to))
    };
    let strict =
        open(&uri("prod/workday.yaml"), &scratch.read("prod/workday.yaml")) + &project("40", "4");
    assert_eq!(last_codes(&strict, "prod/workday.yaml"), ["policy"]);
    let moved = strict + &project("plans: prod", "plans: prdo");
    assert!(last_codes(&moved, "prod/workday.yaml").is_empty());
    assert_eq!(last_codes(&moved, "hiveplan.yaml"), ["invalid-value"]);
}

fn quick_fixes(uri: &str) -> String {
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 9, "character": 0}});
    request(1, "textDocument/codeAction", &json!({"textDocument": {"uri": uri}, "range": range}))
}

#[test]
fn the_editor_prefers_exactly_the_fixes_that_check_calls_safe() {
    let scratch = Scratch::new();
    let base = "default_pool: loads\npool_defaults: {weight: 1, parallelism: 1}\n";
    scratch
        .write("hiveplan.yaml", "environments: {a: {plans: a}, b: {plans: b}}")
        .write("_base.yaml", base)
        .write("a/p.yaml", "name: p\nextends: ../_base.yaml\npools: {load: {}}");
    let uri = format!("file://{}", scratch.path("_base.yaml").display());
    for (other_pool, is_safe) in [("loads", false), ("laods", false), ("load", true)] {
        let other = format!("name: p\nextends: ../_base.yaml\npools: {{{other_pool}: {{}}}}");
        let report = scratch.write("b/p.yaml", other).run("check --format json").json();
        assert_eq!(report["findings"][0]["fix"]["safe"], is_safe, "{other_pool}");
        let replies = session(&scratch, &(open(&uri, base) + &quick_fixes(&uri)));
        assert_eq!(replies.last().unwrap()["result"][0]["isPreferred"], is_safe, "{other_pool}");
    }
}

#[test]
fn a_uri_is_taken_and_given_back_as_the_editor_wrote_it() {
    let scratch = Scratch::new();
    for (folder, spelling) in [
        ("[old]", "[old]"),
        ("[old]", "%5bold%5D"),
        ("café", "café"),
        ("café", "caf%C3%A9"),
        ("a b^{c}|😀", "a b^{c}|😀"),
    ] {
        scratch.write(&format!("{folder}/_base.yaml"), "pools: {a: {weight: 1, parallelism: 1}}");
        let uri = format!("file://{}{spelling}/p.yaml", scratch.path("").display());
        let plan = "name: p\nextends: _base.yaml\ndefault_pol: a";
        let replies = session(&scratch, &(open(&uri, plan) + &quick_fixes(&uri)));
        assert_eq!(replies[0]["params"]["uri"], uri);
        let diagnostics = replies[0]["params"]["diagnostics"].as_array().unwrap();
        assert_eq!((diagnostics.len(), &diagnostics[0]["code"]), (1, &json!("unknown-key")));
        assert_eq!(replies[1]["result"][0]["edit"]["changes"][&uri][0]["newText"], "default_pool");
    }
}

#[test]
fn nothing_is_served_before_initialize_or_after_shutdown() {
    let scratch = Scratch::new();
    let uri = format!("file://{}", scratch.path("plans/p.yaml").display());
    let (work, shutdown) =
        (open(&uri, "name: p") + &quick_fixes(&uri), request(0, "shutdown", &Value::Null));
    let input = [&work, &shutdown, &initialize(), &initialize(), &shutdown, &work, &shutdown];
    let replies = exchange(&scratch, &input.map(String::as_str).concat());
    let codes: Vec<_> = replies.iter().map(|reply| reply["error"]["code"].as_i64()).collect();
    // The protocol's ServerNotInitialized and InvalidRequest.
    let (early, invalid) = (Some(-32002), Some(-32600));
    assert_eq!(codes, [early, early, None, invalid, None, invalid, invalid]);
}

#[test]
fn a_change_on_disk_is_noticed_with_no_word_from_the_editor() {
    let scratch = Scratch::new();
    let plan = "name: p\nextends: _base.yaml\ndefault_pool: a";
    scratch
        .write("plans/p.yaml", plan)
        .write("plans/_base.yaml", "pools: {b: {weight: 1, parallelism: 9}}");
    let uri = format!("file://{}", scratch.path("plans/p.yaml").display());
    let mut command = scratch.command("hiveplan");
    let mut server =
        command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    input.write_all((initialize() + &open(&uri, plan)).as_bytes()).unwrap();

    let mut output = BufReader::new(server.stdout.take().unwrap());
    let (sender, messages) = std::sync::mpsc::channel::<Value>();
    std::thread::spawn(move || {
        let mut header = String::new();
        while output.read_line(&mut header).unwrap() > 0 {
            output.read_line(&mut header).unwrap();
            let mut body = vec![0; header.split_whitespace().nth(1).unwrap().parse().unwrap()];
            output.read_exact(&mut body).unwrap();
            let _ = sender.send(serde_json::from_slice(&body).unwrap());
            header.clear();
        }
    });
    let wait_for = |code: Value| loop {
        let message = messages.recv_timeout(Duration::from_mins(1)).unwrap();
        if message["params"]["uri"] == uri && message["params"]["diagnostics"][0]["code"] == code {
            break;
        }
    };
    wait_for(json!("unknown-pool"));
    scratch.edit("plans/_base.yaml", "{b:", "{ a:");
    wait_for(Value::Null);
    let project = "policies: [{name: small, max_ams: 4}]\nenvironments: {prod: {plans: plans}}";
    scratch.write("hiveplan.yaml", project);
    wait_for(json!("policy"));
    drop(input);
    // The editor has left with no `shutdown`.
    assert_eq!(server.wait().unwrap().code(), Some(1));
}
