//! Which groups each user is in, for a history that does not say.

use std::collections::BTreeMap;

use crate::text::diagnostic::{Code, Finding};
use crate::text::source::Source;

pub(crate) type Groups = BTreeMap<String, Vec<String>>;

/// Each line is `user,group[,group…]` with any separator, or `user : group group` as `hdfs groups` prints it,
/// or `group:x:id:user,user` as `getent group` does.
pub(crate) fn read_groups(source: &Source) -> Result<Groups, Finding> {
    let mut groups = Groups::new();
    for line in source.lines().filter(|line| {
        !line.text().trim_matches([' ', '\t', ',', ';']).is_empty() && !line.text().starts_with('#')
    }) {
        if let [group, _, id, members] = line.text().trim().split(':').collect::<Vec<_>>()[..]
            && id.parse::<u32>().is_ok()
        {
            for user in members.split(',').filter(|user| !user.is_empty()) {
                groups.entry(user.to_owned()).or_default().push(group.to_owned());
            }
            continue;
        }
        let names: Vec<&str> = match line.text().split_once(':') {
            Some((user, list)) if !list.contains(',') => {
                [user.trim()].into_iter().chain(list.split_whitespace()).collect()
            }
            _ => line
                .text()
                .split([',', ';', '|', '\t', ':'])
                .map(|name| name.trim_matches([' ', '"', '[', ']']))
                .collect(),
        };
        let is_header = |name: &str| ["group", "groups"].contains(&name.to_lowercase().as_str());
        match names[..] {
            [_, second, ..] if groups.is_empty() && is_header(second) => {}
            [only] if !line.text().contains(':') => {
                let finding = Finding::new(
                    Code::InvalidValue,
                    &line,
                    format!("`{only}` is not a user and their groups"),
                );
                return Err(
                    finding.help("write `ann,sales,finance`, or use the output of `hdfs groups`")
                );
            }
            [user, ref own @ ..] => groups
                .entry(user.to_owned())
                .or_default()
                .extend(own.iter().filter(|name| !name.is_empty()).map(ToString::to_string)),
            [] => {}
        }
    }
    Ok(groups)
}
