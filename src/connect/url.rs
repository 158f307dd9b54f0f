//! A JDBC URL, `jdbc:hive2://hosts/database;settings?configuration#variables`, as Hive's driver reads it
//! (`Utils.extractURLComponents` of 3.1.3). 4.2.1 differs in one thing: it takes a `password` as it is written, up to the next `;`.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::secrets::{Secrets, login_of, secret_values};

/// It has no `Debug` or `Display`, as it may hold a password.
#[derive(Clone)]
pub(crate) struct JdbcUrl {
    /// From `jdbc:` to the end of the hosts.
    start: String,
    /// `/database;settings` as written, or nothing.
    path: String,
    /// `?configuration#variables` as written, or nothing.
    rest: String,
}

impl JdbcUrl {
    /// Any text is taken. The driver judges it, and then quotes it, so a bad URL's secrets must be known too.
    pub(crate) fn parse(text: &str) -> Self {
        // Beeline would end the URL at a space.
        let text = text.replace(' ', "%20");
        let hosts_at = text.find("//").map_or(0, |at| at + 2);
        // The driver looks for these in this order, not for the first of them.
        let hosts_length = ['/', '?', '#'].into_iter().find_map(|end| text[hosts_at..].find(end));
        let (start, after) = text.split_at(hosts_length.map_or(text.len(), |at| hosts_at + at));
        let (path, rest) = after.split_at(after.find(['?', '#']).unwrap_or(after.len()));
        Self { start: start.to_owned(), path: path.to_owned(), rest: rest.to_owned() }
    }

    /// All of it, with its secrets. This is for the driver, never for a message.
    pub(crate) fn text(&self) -> String {
        format!("{}{}{}", self.start, self.path, self.rest)
    }

    /// The hosts and ports alone, such as `hs2:10000` or `zk1:2181,zk2:2181`. Empty if it names none.
    pub(crate) fn address(&self) -> String {
        let text = self.text();
        let Some((_, mut hosts)) = text.split_once("//") else { return String::new() };
        if let Some(login) = login_of(&text) {
            hosts = &hosts[login.len() + 1..];
        }
        let is_in_address = |letter: &char| letter.is_alphanumeric() || ".-_:,[]".contains(*letter);
        hosts.chars().take_while(is_in_address).collect()
    }

    /// The driver decodes `%3B` and `%3D` before it splits, and a key ends at the last `=`.
    pub(crate) fn setting(&self, key: &str) -> Option<String> {
        let path = percent_decode_str(&self.path).decode_utf8_lossy();
        let mut settings = path.split(';').skip(1).filter_map(|setting| setting.rsplit_once('='));
        settings.find(|(own, _)| *own == key).map(|(_, value)| value.to_owned())
    }

    /// Beeline looks for a password itself, and so finds one with a `=` in it, which the driver does not.
    pub(crate) fn has_password(&self) -> bool {
        self.text().contains(";password=")
    }

    /// The value takes the place of any that the key had. The driver cannot read one with `;` or `=`.
    pub(crate) fn set(&mut self, key: &str, value: &str) {
        // Under this spelling of its key, the driver of 4.2.1 decodes a password too.
        let spelling = if key == "password" { "%70assword" } else { key };
        let setting = format!("{spelling}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        let mut parts = self.path.split(';');
        let database = parts.next().unwrap_or_default().trim_start_matches('/');
        let mut settings: Vec<&str> =
            parts.filter(|part| !part.is_empty() && part.split('=').next() != Some(key)).collect();
        settings.push(&setting);
        self.path = format!("/{database};{}", settings.join(";"));
    }

    pub(crate) fn secrets(&self) -> Secrets {
        let text = self.text();
        let mut secrets = Secrets::default();
        for onwards in secret_values(&text) {
            let as_read = onwards.split([';', '?', '#']).next().unwrap_or_default();
            secrets.add_encoded(as_read);
            secrets.add_encoded(up_to_next_setting(onwards));
        }
        secrets.add_login_of(&text);
        secrets
    }
}

/// The driver ends a value at `;`, `?` or `#`. Whoever wrote `password=a#b;c` meant all of it.
fn up_to_next_setting(text: &str) -> &str {
    let mut parts = text.split(';');
    let mut length = parts.next().unwrap_or_default().len();
    for part in parts.take_while(|part| !part.contains('=')) {
        length += 1 + part.len();
    }
    text[..length].trim_end_matches(';')
}

#[cfg(test)]
#[path = "../../tests/unit/url.rs"]
mod tests;
