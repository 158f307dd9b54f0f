//! The database of a cluster's record, which answers as Hive 3.1.3 does. tests/hive/record.rs has the real ones.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use crate::ServerError;

#[derive(Clone, Default, Hash)]
pub(super) struct Views {
    pub exists: bool,
    /// The properties of each view.
    pub all: BTreeMap<String, BTreeMap<String, String>>,
}

/// The values of the string literals. hiveplan escapes each quote in them.
fn literals(sql: &str) -> Vec<String> {
    let unescape = |text: &str| {
        let mut parts = text.split("\\u");
        let mut units = parts.next().unwrap().encode_utf16().collect_vec();
        for part in parts {
            units.push(u16::from_str_radix(&part[..4], 16).unwrap());
            units.extend(part[4..].encode_utf16());
        }
        String::from_utf16(&units).unwrap()
    };
    sql.split('\'').skip(1).step_by(2).map(unescape).collect()
}

impl Views {
    pub(super) fn answer(&mut self, sql: &str, now: u64) -> Result<String, ServerError> {
        let name = sql.split_once("hiveplan.").and_then(|(_, rest)| rest.split([' ', '(']).next());
        let name = name.unwrap_or_default().to_owned();
        let missing = || ServerError::refused(format!("Table not found hiveplan.{name}"));
        let pairs = || literals(sql.split(") AS SELECT").next().unwrap()).into_iter().tuples();
        match sql.split(' ').take(2).join(" ").as_str() {
            "SELECT unix_timestamp()" => return Ok(format!("hiveplan_now\taccount\n{now}\tdba\n")),
            "SHOW RESOURCE" => {}
            _ if sql.starts_with("SET ") => {}
            "CREATE DATABASE" if self.exists => return Err(ServerError::refused("it exists")),
            "CREATE DATABASE" => self.exists = true,
            _ if !self.exists => {
                return Err(ServerError::refused("Database does not exist: hiveplan"));
            }
            "DESCRIBE DATABASE" => {}
            "SHOW VIEWS" => return Ok(format!("tab_name\n{}\n", self.all.keys().join("\n"))),
            "CREATE VIEW" if self.all.contains_key(&name) => {
                return Err(ServerError::refused("INSERT failed"));
            }
            "CREATE VIEW" => drop(self.all.insert(name, pairs().collect())),
            "ALTER VIEW" => self.all.get_mut(&name).ok_or_else(missing)?.extend(pairs()),
            "DROP VIEW" => drop(self.all.remove(&name)),
            "SHOW TBLPROPERTIES" => {
                let properties = self.all.get(&name).ok_or_else(missing)?;
                let rows = match literals(sql).first() {
                    Some(key) => format!("{}\tNULL", properties[key]),
                    None => {
                        properties.iter().map(|(key, value)| format!("{key}\t{value}")).join("\n")
                    }
                };
                assert!(rows.is_ascii());
                return Ok(format!("prpt_name\tprpt_value\n{rows}\n"));
            }
            _ => panic!("{sql}"),
        }
        Ok(String::new())
    }

    /// Oldest first.
    pub(super) fn summaries(&self) -> Vec<serde_json::Value> {
        self.all.values().map(|view| serde_json::from_str(&view["hiveplan.run"]).unwrap()).collect()
    }
}
