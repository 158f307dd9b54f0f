//! Passwords and tokens: finding them in a URL, and blanking them in text that is about to be printed.

use percent_encoding::percent_decode_str;

/// A key that has one of these in it, such as `trustStorePassword`, holds a secret.
const SECRET_WORDS: [&str; 10] = [
    "password",
    "passwd",
    "pwd",
    "secret",
    "token",
    "jwt",
    "authorization",
    "apikey",
    "api-key",
    "http.cookie.",
];

/// What no message may quote.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

/// Those of an HTTP URL, in which `&` ends a value. A JDBC URL has other rules.
pub(crate) fn secrets(url: &str) -> Secrets {
    let mut secrets = Secrets::default();
    for onwards in secret_values(url) {
        secrets.add_encoded(onwards.split('&').next().unwrap_or_default());
    }
    secrets.add_login_of(url);
    secrets
}

impl Secrets {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn add(&mut self, secret: &str) {
        if !secret.is_empty() {
            self.0.push(secret.to_owned());
        }
    }

    /// A part of a URL, both as it is written and as it is read.
    pub(super) fn add_encoded(&mut self, secret: &str) {
        self.add(secret);
        self.add(&percent_decode_str(secret).decode_utf8_lossy());
    }

    pub(super) fn add_login_of(&mut self, url: &str) {
        if let Some((_, password)) = login_of(url).and_then(|login| login.split_once(':')) {
            self.add_encoded(password);
        }
    }

    /// What another program has said, fit for a message.
    pub(crate) fn quote(&self, text: &str) -> String {
        const MAX_LETTERS: usize = 2000;
        self.blank(text).chars().take(MAX_LETTERS).collect()
    }

    /// With `***` for each secret. Never look for meaning in the result: the password may be `hive`.
    pub(crate) fn blank(&self, text: &str) -> String {
        let mut is_secret = vec![false; text.len()];
        for secret in &self.0 {
            for (at, _) in text.match_indices(secret) {
                is_secret[at..at + secret.len()].fill(true);
            }
        }
        // A program may quote only the start of a secret, or one from its own files.
        for onwards in secret_values(text) {
            let at = text.len() - onwards.len();
            if !is_secret.get(at).is_some_and(|is_known| *is_known) {
                let length = onwards.find([';', ' ']).unwrap_or(onwards.len());
                is_secret[at..at + length].fill(true);
            }
        }
        let mut blanked = String::new();
        for (at, letter) in text.char_indices() {
            if !is_secret[at] {
                blanked.push(letter);
            } else if at == 0 || !is_secret[at - 1] {
                blanked.push_str("***");
            }
        }
        blanked
    }
}

/// For each `password=` and the like, all of the text after it.
pub(super) fn secret_values(text: &str) -> Vec<&str> {
    let (mut values, mut at) = (Vec::new(), 0);
    for part in text.split_inclusive([';', '?', '#', '&', '=']) {
        at += part.len();
        if let Some(before) = part.strip_suffix('=') {
            let key = before.trim_end().rsplit([' ', '/']).next().unwrap_or_default();
            let key = percent_decode_str(key).decode_utf8_lossy().to_lowercase();
            if SECRET_WORDS.iter().any(|word| key.contains(word)) {
                values.push(&text[at..]);
            }
        }
    }
    values
}

/// The `ann:secret` of `//ann:secret@host`, even if the password has a `/` or `#` that is not encoded.
pub(super) fn login_of(url: &str) -> Option<&str> {
    let (_, rest) = url.split_once("//")?;
    let authority = rest.split(['/', ';', '?', '#']).next()?;
    let hosts = authority.rsplit('@').next()?;
    let is_address = match hosts.rsplit_once(':') {
        Some((_, port)) => port.parse::<u16>().is_ok() || port.ends_with(']'),
        None => true,
    };
    let searched = if is_address { authority } else { rest };
    searched.rsplit_once('@').map(|(login, _)| login)
}
