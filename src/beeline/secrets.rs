//! Passwords in a JDBC URL must reach neither a command line nor a message.

/// The values of `password=`, `trustStorePassword=`, `jwt=` and the like.
pub(super) fn secrets(url: &str) -> Vec<&str> {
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

pub(crate) fn has_secret(text: &str) -> bool {
    !secrets(text).is_empty()
}

pub(super) fn redact(text: &str, secrets: &[String]) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
}
