//! Which XML files a cluster has, and which of them Hive and YARN each read.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::file::ClusterFile;
use super::settings::{Configuration, Properties, expanded};
use crate::plan::draft::Text;
use crate::text::diagnostic::{Code, Finding, Open, Unreadable};

pub(crate) const HIVE_SITE: &str = "hive-site.xml";
pub(crate) const TEZ_SITE: &str = "tez-site.xml";

pub(crate) struct SiteFiles {
    /// Those of the files and of the cluster file together.
    pub settings: Properties,
    /// Each file's usual name, and its path.
    pub read: Vec<(&'static str, String)>,
}

impl SiteFiles {
    pub(super) fn has(&self, usual_name: &str) -> bool {
        self.read.iter().any(|(name, _)| *name == usual_name)
    }

    /// A file that has no key of its own is looked for in `conf_dir`, and then beside those that have.
    pub(crate) fn read(file: &ClusterFile, open: Open<'_>) -> Result<Self, Finding> {
        // In the order of loading, and whether HiveServer2 and the ResourceManager load each.
        let sites = [
            ("core-site.xml", &file.core_site, [true, true]),
            ("yarn-site.xml", &file.yarn_site, [true, true]),
            ("capacity-scheduler.xml", &file.capacity_scheduler, [false, true]),
            (TEZ_SITE, &file.tez_site, [true, false]),
            (HIVE_SITE, &file.hive_site, [true, false]),
            ("hiveserver2-site.xml", &file.hiveserver2_site, [true, false]),
        ];
        let resolve = |path: &Text| Path::new(path.span.source.name()).with_file_name(&path.value);
        let named = sites.iter().rev().filter_map(|(_, path, _)| path.as_ref());
        let beside = named.map(|path| (resolve(path).with_file_name(""), path));
        let folders: Vec<(PathBuf, &Text)> =
            file.conf_dir.iter().map(|folder| (resolve(folder), folder)).chain(beside).collect();
        let (mut loaders, mut read) = ([(); 2].map(|()| Configuration::default()), Vec::new());
        for (name, path, is_loaded) in sites {
            let is_missing = |cause: &Unreadable| matches!(cause, Unreadable::Io { cause, .. } if cause.kind() == std::io::ErrorKind::NotFound);
            let mut nearby = folders.iter().map(|(folder, at)| (open(&folder.join(name)), *at));
            let found = path.as_ref().map(|path| (open(&resolve(path)), path));
            let Some((site, at)) =
                found.or_else(|| nearby.find(|(site, _)| !site.as_ref().is_err_and(is_missing)))
            else {
                continue;
            };
            let site = site
                .map_err(|cause| Finding::new(Code::InvalidCluster, &at.span, cause.to_string()))?;
            for (loader, _) in loaders.iter_mut().zip(is_loaded).filter(|(_, is_loaded)| *is_loaded)
            {
                loader.add(&site)?;
            }
            read.push((name, site.name().to_owned()));
        }
        let is_used = |folder: &&Text| {
            sites.iter().any(|(name, ..)| open(&resolve(folder).join(name)).is_ok())
        };
        if let Some(folder) = file.conf_dir.iter().find(|folder| !is_used(folder)) {
            let message = format!(
                "{} has none of {}",
                resolve(folder).display(),
                sites.iter().map(|(name, ..)| name).join(", ")
            );
            return Err(Finding::new(Code::InvalidCluster, &folder.span, message));
        }
        let [hive, yarn] = loaders.map(|loader| loader.properties.into_iter());
        let is_yarns = |name: &str| name.starts_with("yarn.");
        let mut settings: Properties = hive
            .filter(|(name, _)| !is_yarns(name))
            .chain(yarn.filter(|(name, _)| is_yarns(name)))
            .collect();
        settings.extend(file.settings.clone());
        Ok(Self { settings: expanded(&settings), read })
    }
}
