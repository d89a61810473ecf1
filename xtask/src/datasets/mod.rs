//! The public data sets: their manifest, and the cache that holds them once fetched.

mod download;
mod manifest;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use opticom::io::OutputFile;

use self::download::{agent, download, verify};
pub use self::manifest::Set;
use crate::report::say;

/// The variable that names a folder with copies of the upstream files.
const MIRROR: &str = "OPTICOM_MIRROR";

/// The `--sets` flag.
#[derive(clap::Args)]
pub struct Choice {
    /// The sets, by their names in datasets/manifest.toml [default: all]
    #[arg(long, value_delimiter = ',')]
    sets: Vec<String>,
}

impl Choice {
    pub fn chosen(&self) -> Result<Vec<Set>> {
        let all = Set::all()?;
        // The paper spells two of the names cpuSmall and SLID.
        let same = |set: &Set, name: &str| set.name.replace('-', "").eq_ignore_ascii_case(&name.replace('-', ""));
        if let Some(unknown) = self.sets.iter().find(|name| !all.iter().any(|set| same(set, name))) {
            bail!(
                "there is no set {unknown:?}; the sets are {}",
                Vec::from_iter(all.iter().map(|set| &*set.name)).join(", ")
            );
        }
        Ok(all.into_iter().filter(|set| self.sets.is_empty() || self.sets.iter().any(|name| same(set, name))).collect())
    }
}

pub fn run(choice: &Choice) -> Result<()> {
    let cache = Cache::of_repository();
    for set in choice.chosen()? {
        say(&format!("{}: {} rows in {}", set.name, set.rows, cache.prepared(&set)?.display()))?;
        say(&format!("  credit: {}\n  licence: {}", set.credit, set.licence))?;
    }
    Ok(())
}

/// A folder of verified upstream files and of the CSV files prepared from them.
pub struct Cache {
    folder: PathBuf,
    mirror: Option<PathBuf>,
    agent: ureq::Agent,
}

impl Cache {
    pub fn of_repository() -> Self {
        let mirror = std::env::var_os(MIRROR).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Self { folder: crate::root().join("datasets/cache"), mirror, agent: agent(ureq::Proxy::try_from_env()) }
    }

    /// The path of the set as CSV with the target last. It is fetched if the cache lacks it.
    pub fn prepared(&self, set: &Set) -> Result<PathBuf> {
        let csv = set.prepare(&self.upstream(set)?).with_context(|| format!("cannot prepare {}", set.file))?;
        let path = self.folder.join(format!("{}.csv", set.name));
        OutputFile::save(&path, csv.as_bytes())?;
        Ok(path)
    }

    /// The upstream file's verified bytes. Nothing that fails the checksum enters the cache.
    fn upstream(&self, set: &Set) -> Result<Vec<u8>> {
        let folder = self.folder.join("upstream");
        if let Some(bytes) = fs::read(folder.join(&set.file)).ok().filter(|bytes| verify(bytes, &set.sha256).is_ok()) {
            return Ok(bytes);
        }
        if let Some(mirror) = self.mirror.as_ref().filter(|mirror| !mirror.is_dir()) {
            bail!("{MIRROR} is {}, which is not a folder", mirror.display());
        }
        let bytes = match self.mirror.as_ref().map(|mirror| mirror.join(&set.file)).filter(|copy| copy.exists()) {
            Some(copy) => {
                let read =
                    fs::read(&copy).map_err(Into::into).and_then(|bytes| verify(&bytes, &set.sha256).map(|()| bytes));
                read.with_context(|| format!("cannot use {}", copy.display()))?
            }
            None => {
                eprintln!("downloading {}", set.url);
                download(&self.agent, &set.url, &set.sha256).or_else(|cause| {
                    bail!(
                        "cannot download {}: {cause:#}\nTry again with a network, or save that file as {} in a folder \
                         and set {MIRROR} to the folder.",
                        set.url,
                        set.file
                    )
                })?
            }
        };
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        OutputFile::save(folder.join(&set.file), &bytes)?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests;
