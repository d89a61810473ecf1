//! Files that appear whole or not at all.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::iter::successors;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// Linux follows fewer symbolic links than this.
const LINKS: usize = 42;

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
    /// A device, a pipe or an open file, which must not be replaced.
    Device(File),
}

impl OutputFile {
    /// Starts the file. A symbolic link is followed, and a write-protected file is refused.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, WriteError> {
        let path = path.as_ref().to_owned();
        let links = Vec::from_iter(
            successors(Some(path.clone()), |link| Some(link.parent()?.join(link.read_link().ok()?))).take(LINKS),
        );
        let end = &links[links.len() - 1];
        let target = match path.metadata() {
            _ if links.len() == LINKS => Err(io::Error::other("too many levels of symbolic links")),
            _ if let Some(descriptor) = links.iter().find(|link| is_descriptor(link)) => {
                open_descriptor(descriptor).map(Target::Device)
            }
            Ok(old) if !old.is_file() => OpenOptions::new().write(true).open(&path).map(Target::Device),
            Ok(old) if old.permissions().readonly() => Err(io::ErrorKind::PermissionDenied.into()),
            _ => AtomicWriteFile::open(end).map(Target::File),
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

/// Whether a path names a file that a process has open, as `/dev/stdout` does in the end.
fn is_descriptor(path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.is_some_and(|folder| folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")))
}

/// Linux opens such a file anew, at its start. The standard streams are shared instead, with their positions.
fn open_descriptor(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    if path.parent().and_then(|folder| folder.canonicalize().ok()) == Path::new("/dev/fd").canonicalize().ok() {
        use std::os::fd::AsFd;
        match path.file_name().and_then(|name| name.to_str()) {
            Some("1") => return io::stdout().as_fd().try_clone_to_owned().map(File::from),
            Some("2") => return io::stderr().as_fd().try_clone_to_owned().map(File::from),
            _ => {}
        }
    }
    OpenOptions::new().append(true).open(path)
}
