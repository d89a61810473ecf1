//! Where bytes come from, and how they are unpacked and decoded.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Cause;
use crate::limits::{Consumed, TEXT_BYTES};

pub(crate) type Stream = Box<dyn Read + Send>;

/// The bytes of a table.
#[derive(Debug, Clone)]
pub enum Source {
    /// A file or a named pipe.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// A file name, whose extension counts, and the file's contents.
    Bytes(String, Arc<[u8]>),
}

impl<P: AsRef<Path>> From<P> for Source {
    /// The path `-` is standard input.
    fn from(path: P) -> Self {
        if path.as_ref() == Path::new("-") { Self::Stdin } else { Self::Path(path.as_ref().to_owned()) }
    }
}

impl Source {
    /// A file's contents in memory.
    pub fn bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self::Bytes(name.into(), bytes.as_ref().into())
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stdin => "standard input".to_owned(),
            Self::Bytes(name, _) => name.clone(),
        }
    }

    /// The stored size in bytes. Only a source that has one can be read twice.
    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Path(path) => path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len()),
            Self::Stdin => None,
            Self::Bytes(_, bytes) => Some(bytes.len() as u64),
        }
    }

    /// The extension in lower case, less that of a compression.
    pub(crate) fn extension(&self) -> String {
        let name = self.name().to_lowercase();
        let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
        Path::new(name).extension().map(|extension| extension.to_string_lossy().into_owned()).unwrap_or_default()
    }

    /// Opens the source, and unpacks it if its first bytes say gzip or zstd.
    pub(crate) fn open(&self) -> Result<Bytes, Cause> {
        let stored: Stream = match self {
            Self::Path(path) => Box::new(File::open(path)?),
            Self::Stdin => Box::new(io::stdin()),
            Self::Bytes(_, bytes) => Box::new(Cursor::new(bytes.clone())),
        };
        let plain_file = if let Self::Path(path) = self { path.is_file().then(|| path.clone()) } else { None };
        let consumed = Consumed { size: self.size(), ..Consumed::default() };
        let (start, stored) = peek(Counted { stream: stored, count: consumed.bytes.clone() })?;
        // Small buffers keep the count close to what has been unpacked.
        let unpacked: Stream = match start[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(BufReader::new(stored))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => unpack_zstd(BufReader::new(stored))?,
            _ => return Ok(Bytes { start, stream: stored, consumed, plain_file }),
        };
        let (start, stream) = peek(Bounded { stream: unpacked, stored: consumed.clone(), unpacked: 0 })?;
        Ok(Bytes { start, stream, consumed, plain_file: None })
    }
}

#[cfg(feature = "zstd")]
fn unpack_zstd(stored: impl BufRead + Send + 'static) -> Result<Stream, Cause> {
    Ok(Box::new(zstd::Decoder::with_buffer(stored)?))
}

#[cfg(not(feature = "zstd"))]
fn unpack_zstd(_: impl BufRead) -> Result<Stream, Cause> {
    Err(Cause::not_built("zstd"))
}

/// An opened source.
pub(crate) struct Bytes {
    /// The first few bytes of `stream`.
    pub start: Vec<u8>,
    pub stream: Stream,
    pub consumed: Consumed,
    /// The file that `stream` reads, if it is neither compressed nor a pipe.
    #[cfg_attr(not(any(feature = "parquet", feature = "arrow-ipc", feature = "xlsx")), expect(dead_code))]
    plain_file: Option<PathBuf>,
}

impl Bytes {
    /// The bytes as a file in which one can seek. A temporary one has no name, so it cannot be left behind.
    #[cfg(any(feature = "parquet", feature = "arrow-ipc", feature = "xlsx"))]
    pub fn into_file(mut self) -> io::Result<File> {
        if let Some(path) = self.plain_file {
            return File::open(path);
        }
        let mut file = tempfile::tempfile()?;
        io::copy(&mut self.stream, &mut file)?;
        Ok(file)
    }

    /// The bytes as UTF-8, without a byte-order mark.
    pub fn decoded(self, label: Option<&str>) -> Result<Stream, Cause> {
        let known = |label: &str| {
            Encoding::for_label(label.as_bytes()).ok_or_else(|| Cause::Format(format!("{label:?} is not an encoding")))
        };
        let encoding = label.map(known).transpose()?;
        let mut decoder = DecodeReaderBytesBuilder::new();
        Ok(Box::new(decoder.encoding(encoding).utf8_passthru(true).strip_bom(true).build(self.stream)))
    }
}

fn peek(mut stream: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(8).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

struct Counted {
    stream: Stream,
    count: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer)?;
        self.count.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}

/// A decompressor that stops at the limit on unpacked text.
struct Bounded {
    stream: Stream,
    stored: Consumed,
    unpacked: u64,
}

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error: io::Error| io::Error::new(error.kind(), format!("cannot unpack the file: {error}"));
        let read = self.stream.read(buffer).map_err(damaged)?;
        self.unpacked += read as u64;
        self.stored.check(&TEXT_BYTES, self.unpacked, self.unpacked).map_err(io::Error::other)?;
        Ok(read)
    }
}
