//! Logins with a signed token, which only Hive 4 has.

use super::{Port, Secured, User};

#[test]
#[ignore = "tests/hive/run-logins runs it"]
fn a_token_in_the_clear() {
    try_tokens("jwt");
}

#[test]
#[ignore = "tests/hive/run-logins runs it"]
fn a_token_over_tls() {
    try_tokens("jwt tls");
}

fn try_tokens(options: &str) {
    let (mut user, server) = (User::new(), Secured::start(Port::First, options));
    let [good, expired] =
        ["dba.jwt", "expired.jwt"].map(|file| server.read(file).trim().to_owned());
    let (claims, signature) =
        (good.rsplit_once('.').unwrap().0, expired.rsplit_once('.').unwrap().1);
    let unsigned = format!("{claims}.{signature}");
    // Hive 4.0.1 quotes the last seven characters of a token that it denies.
    user.secrets.extend([&good, &expired].map(|token| token[token.len() - 7..].to_owned()));

    let door = server.door().with_login(";auth=jwt");
    user.is_told(&door.url(), "", ["token", "JWT"]);
    user.applies(&format!("{};jwt={good}", door.url()), "");
    for token in [expired, unsigned] {
        user.is_told(&format!("{};jwt={token}", door.url()), "", ["denied the token", "expired"]);
    }
    user.set("JWT", &good);
    user.applies(&door.url(), "");
    user.dumps(&format!("{};auth=jwt", door.discovered()), "");
}
