//! Which XML files a cluster has, and which of them Hive and YARN each read.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::file::ClusterFile;
use super::settings::{Configuration, Properties, expanded};
use super::site_xml::{Site, is_missing};
use crate::plan::draft::Text;
use crate::text::diagnostic::{Code, Finding, Open, Unreadable};
use crate::text::source::Source;

pub(super) const HIVE_SITE: &str = "hive-site.xml";
pub(super) const TEZ_SITE: &str = "tez-site.xml";
pub(super) const YARN_SITE: &str = "yarn-site.xml";

#[derive(Clone, Copy, PartialEq)]
enum LoadedBy {
    HiveServer2,
    ResourceManager,
    Both,
}

#[derive(Default)]
pub(crate) struct SiteFiles {
    /// Those of the files and of the cluster file together.
    pub settings: Properties,
    /// Of all files that were read, the included ones too.
    pub paths: Vec<String>,
    pub assumed: Vec<String>,
    usual_names: Vec<&'static str>,
}

/// A path in a cluster file starts from that file's folder.
fn resolve(path: &Text) -> PathBuf {
    Path::new(path.span.source.name()).with_file_name(&path.value)
}

fn unreadable(at: &Text, cause: &Unreadable) -> Finding {
    Finding::new(Code::InvalidCluster, &at.span, cause.to_string())
}

/// The first file of this name in the folders, each of which comes with the key that led to it.
fn find(
    name: &str,
    folders: &[(PathBuf, &Text)],
    open: Open<'_>,
) -> Result<Option<Source>, Finding> {
    for (folder, at) in folders {
        match open(&folder.join(name)) {
            Ok(source) => return Ok(Some(source)),
            Err(cause) if is_missing(&cause) => {}
            Err(cause) => return Err(unreadable(at, &cause)),
        }
    }
    Ok(None)
}

impl SiteFiles {
    pub(super) fn has(&self, usual_name: &str) -> bool {
        self.usual_names.contains(&usual_name)
    }

    /// A file that has no key of its own is looked for in `conf_dir`, and then beside those that have.
    pub(crate) fn read(file: &ClusterFile, open: Open<'_>) -> Result<Self, Finding> {
        // In the order of loading.
        let sites = [
            ("core-site.xml", &file.core_site, LoadedBy::Both),
            (YARN_SITE, &file.yarn_site, LoadedBy::Both),
            ("capacity-scheduler.xml", &file.capacity_scheduler, LoadedBy::ResourceManager),
            (TEZ_SITE, &file.tez_site, LoadedBy::HiveServer2),
            (HIVE_SITE, &file.hive_site, LoadedBy::HiveServer2),
            ("hiveserver2-site.xml", &file.hiveserver2_site, LoadedBy::HiveServer2),
        ];
        let named = sites.iter().rev().filter_map(|(_, path, _)| path.as_ref());
        let beside = named.map(|path| (resolve(path).with_file_name(""), path));
        let folders: Vec<(PathBuf, &Text)> =
            file.conf_dir.iter().map(|folder| (resolve(folder), folder)).chain(beside).collect();
        let mut files = Self::default();
        let (mut hive, mut yarn) = (Configuration::default(), Configuration::default());
        for (name, path, loaded_by) in sites {
            let source = match path {
                Some(path) => Some(open(&resolve(path)).map_err(|cause| unreadable(path, &cause))?),
                None => find(name, &folders, open)?,
            };
            let Some(source) = source else { continue };
            let site = Site::read(&source, open)?;
            if loaded_by != LoadedBy::ResourceManager {
                hive.add(&site.properties);
            }
            if loaded_by != LoadedBy::HiveServer2 {
                yarn.add(&site.properties);
            }
            files.usual_names.push(name);
            files.paths.push(source.name().to_owned());
            files.paths.extend(site.included);
            for key in site.replaced_by_include {
                if ["yarn.", "tez.", "hive."].iter().any(|start| key.starts_with(start)) {
                    files.assumed.push(format!(
                        "{key} has its value from an included file; Hadoop 3.1.0 keeps the one above the include"
                    ));
                }
            }
        }
        for folder in &file.conf_dir {
            if !sites.iter().any(|(name, ..)| open(&resolve(folder).join(name)).is_ok()) {
                let names = sites.iter().map(|(name, ..)| name).join(", ");
                let message = format!("{} has none of {names}", resolve(folder).display());
                return Err(Finding::new(Code::InvalidCluster, &folder.span, message));
            }
        }
        let mut settings = hive.properties;
        settings.retain(|name, _| !name.starts_with("yarn."));
        settings.extend(yarn.properties.into_iter().filter(|(name, _)| name.starts_with("yarn.")));
        settings.extend(file.settings.clone());
        files.settings = expanded(&settings);
        Ok(files)
    }
}
