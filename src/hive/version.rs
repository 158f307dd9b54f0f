//! The lines of Hive that differ in what they accept.

use std::fmt;

/// A major version of Hive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// Hive 3, as tested on 3.1.3.
    Hive3,
    /// Hive 4, as tested on 4.0.1.
    Hive4,
}

impl Version {
    pub(crate) fn from_major(major: &str) -> Option<Self> {
        match major {
            "3" => Some(Self::Hive3),
            "4" => Some(Self::Hive4),
            _ => None,
        }
    }

    pub(crate) fn major(self) -> u8 {
        match self {
            Self::Hive3 => 3,
            Self::Hive4 => 4,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hive {}", self.major())
    }
}

/// The versions that something must work on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Target {
    #[default]
    Both,
    Only(Version),
}

impl Target {
    pub(crate) fn includes(self, version: Version) -> bool {
        self == Self::Both || self == Self::Only(version)
    }

    pub(crate) fn versions(self) -> impl Iterator<Item = Version> {
        [Version::Hive3, Version::Hive4].into_iter().filter(move |&version| self.includes(version))
    }
}

impl From<Option<Version>> for Target {
    fn from(version: Option<Version>) -> Self {
        version.map_or(Self::Both, Self::Only)
    }
}
