//! Files that appear whole or not at all.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// A file that cannot be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    /// The file.
    pub path: PathBuf,
    /// Why.
    pub cause: io::Error,
}

/// A file that replaces the one at its path only when it is finished. Dropping it leaves the old one as it was.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    target: Target,
}

#[derive(Debug)]
enum Target {
    File(AtomicWriteFile),
    /// A device or a pipe, which must not be replaced.
    Device(File),
}

impl OutputFile {
    /// Starts the file. A symbolic link is followed, and a write-protected file is refused.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, WriteError> {
        let path = path.as_ref().to_owned();
        let target = match path.metadata() {
            Ok(old) if !old.is_file() => OpenOptions::new().write(true).open(&path).map(Target::Device),
            Ok(old) if old.permissions().readonly() => Err(io::ErrorKind::PermissionDenied.into()),
            _ => AtomicWriteFile::open(path.canonicalize().as_ref().unwrap_or(&path)).map(Target::File),
        };
        match target {
            Ok(target) => Ok(Self { path, target }),
            Err(cause) => Err(WriteError { path, cause }),
        }
    }

    /// Writes a whole file.
    pub fn save(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), WriteError> {
        let mut file = Self::create(path)?;
        file.write(bytes)?;
        file.finish()
    }

    /// Appends bytes, without a buffer.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        let written = match &mut self.target {
            Target::File(file) => file.write_all(bytes),
            Target::Device(device) => device.write_all(bytes),
        };
        written.map_err(|cause| WriteError { path: self.path.clone(), cause })
    }

    /// Syncs the file and moves it into place.
    pub fn finish(self) -> Result<(), WriteError> {
        match self.target {
            Target::File(file) => file.commit().map_err(|cause| WriteError { path: self.path, cause }),
            Target::Device(_) => Ok(()),
        }
    }
}
