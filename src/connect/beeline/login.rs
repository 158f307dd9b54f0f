//! How the URL, the user and the password reach Beeline. No secret is on a command line or in a message.

use std::process::Command;

use super::Beeline;
use crate::connect::failure::Failure;
use crate::connect::secrets::Secrets;
use crate::connect::session::read_password;
use crate::connect::url::JdbcUrl;

/// Beeline takes `-u NAME` from the variable `BEELINE_URL_NAME`.
const URL_ALIAS: &str = "HIVEPLAN";

/// Adds the login to `command`, and returns the secrets that no message may quote.
pub(super) fn add_login(
    beeline: &Beeline,
    mut url: JdbcUrl,
    command: &mut Command,
) -> Result<Secrets, Failure> {
    let password = match (&beeline.password_file, url.setting("password")) {
        (Some(path), _) => Some(read_password(path)?),
        // It was typed with its spaces, and has to be encoded as one from a file is.
        (None, Some(own)) if own.contains(' ') && beeline.url.contains(&own) => Some(own),
        (None, _) => None,
    };
    let login = [("user", beeline.user.as_deref()), ("password", password.as_deref())];
    let login: Vec<_> = login.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();

    // With `-n`, Beeline ignores a password in the URL.
    let goes_by_url = login.iter().any(|(_, value)| is_mangled_as_argument(value))
        || password.is_none() && url.has_password();
    if goes_by_url {
        for (key, value) in login {
            if value.contains([';', '=']) {
                return Err(Failure::UnusableLogin);
            }
            url.set(key, value);
        }
    }

    let mut secrets = url.secrets();
    if goes_by_url || !secrets.is_empty() {
        command.args(["-u", URL_ALIAS]).env(format!("BEELINE_URL_{URL_ALIAS}"), url.text());
    } else {
        command.arg("-u").arg(url.text());
    }
    if !goes_by_url {
        if let Some(user) = &beeline.user {
            command.args(["-n", user]);
        }
        if let Some(file) = &beeline.password_file {
            command.arg("-w").arg(file);
        }
    }
    if let Some(password) = &password {
        secrets.add(password);
    }
    Ok(secrets)
}

/// Beeline splits `-n` and `-w` at spaces, and strips their quotes.
fn is_mangled_as_argument(text: &str) -> bool {
    text.contains(char::is_whitespace) || text.starts_with(['\'', '"'])
}
