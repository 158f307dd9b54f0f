//! How the URL, the user and the password reach Beeline. No secret is on a command line or in a message.

use std::process::Command;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Beeline, Failure};

/// Beeline takes `-u NAME` from the variable `BEELINE_URL_NAME`.
const URL_ALIAS: &str = "HIVEPLAN";

/// The values of `password=`, `trustStorePassword=`, `jwt=` and the like.
pub(crate) fn secrets(url: &str) -> Vec<&str> {
    let settings = url.split([';', '?', '#', '&']).filter_map(|setting| setting.split_once('='));
    let is_secret = |key: &str| {
        ["password", "pwd", "secret", "token", "jwt", "authorization"]
            .iter()
            .any(|word| key.to_lowercase().contains(word))
    };
    let login = url
        .split_once("//")
        .and_then(|(_, rest)| rest.split(['/', ';']).next()?.rsplit_once('@')?.0.split_once(':'));
    let values = settings.filter(|(key, _)| is_secret(key)).chain(login).map(|(_, value)| value);
    values.filter(|value| !value.is_empty()).collect()
}

/// Adds the login to `command`, and returns the secrets that no message may quote.
pub(super) fn add_login(beeline: &Beeline, command: &mut Command) -> Result<Vec<String>, Failure> {
    let password = beeline.password_file.as_ref().map(|path| {
        std::fs::read_to_string(path).map_err(|cause| Failure::PasswordFile(path.clone(), cause))
    });
    let password = password.transpose()?;
    let password = password.as_deref().map(|text| text.trim_start_matches('\u{feff}').trim());
    let login = [("user", beeline.user.as_deref()), ("password", password)];
    let given = || login.into_iter().filter_map(|(key, value)| Some((key, value?)));

    // Beeline splits `-n` and `-w` at spaces and strips their quotes. With `-n`, it also ignores a
    // password in the URL. The URL itself can carry any login but one with a semicolon.
    let mut url = beeline.url.replace(' ', "%20");
    let is_mangled =
        |text: &str| text.contains(char::is_whitespace) || text.starts_with(['\'', '"']);
    let goes_by_url = given().any(|(_, value)| is_mangled(value))
        || password.is_none() && url.contains(";password=");
    if goes_by_url {
        if given().any(|(_, value)| value.contains(';')) {
            return Err(Failure::UnusableLogin);
        }
        url = given().fold(url, |url, (key, value)| with_setting(&url, key, value));
    }

    let mut hidden = [secrets(&url), secrets(&beeline.url)].concat();
    hidden.extend(password.filter(|password| !password.is_empty()));
    if goes_by_url || !secrets(&url).is_empty() {
        command.args(["-u", URL_ALIAS]).env(format!("BEELINE_URL_{URL_ALIAS}"), &url);
    } else {
        command.args(["-u", &url]);
    }
    if let Some(user) = beeline.user.as_ref().filter(|_| !goes_by_url) {
        command.args(["-n", user]);
    }
    if let Some(file) = beeline.password_file.as_ref().filter(|_| !goes_by_url) {
        command.arg("-w").arg(file);
    }
    Ok(hidden.into_iter().map(str::to_owned).collect())
}

/// A URL is `jdbc:hive2://hosts/database;settings?configuration#variables`.
fn with_setting(url: &str, key: &str, value: &str) -> String {
    let (head, tail) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let mut parts = head.split(';');
    let address = parts.next().unwrap_or_default();
    let has_database = address.split_once("//").is_some_and(|(_, rest)| rest.contains('/'));
    let others: String = parts
        .filter(|part| !part.is_empty() && part.split('=').next() != Some(key))
        .flat_map(|part| [";", part])
        .collect();
    let (slash, value) =
        (if has_database { "" } else { "/" }, utf8_percent_encode(value, NON_ALPHANUMERIC));
    format!("{address}{slash}{others};{key}={value}{tail}")
}
