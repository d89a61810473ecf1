//! Model files: a magic, a version, a length, the stored model and a checksum. See `docs/model-format.md`.

mod stored;
mod version_1;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use opticom_model::{Model, ModelParts};

use self::stored::StoredModel;
use self::version_1::Version1;
use crate::{OutputFile, WriteError};

/// The version of the files that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

const MAGIC: [u8; 8] = *b"\x89OPTICOM";
/// The magic, the version and the length of the body.
const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 4;

/// Why bytes are not a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelFileError {
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The magic is missing.
    #[error("this is not an opticom model file")]
    NotAModel,
    /// A later release wrote the file.
    #[error("the model has format version {0}, but this release reads up to version {FORMAT_VERSION}; update opticom")]
    Newer(u32),
    /// The file ends early.
    #[error("the model file is truncated")]
    Truncated,
    /// The checksum or the contents are wrong.
    #[error("the model file is damaged: {0}")]
    Damaged(String),
}

/// The bytes of a model file. Equal models give equal bytes.
pub fn encode_model(model: &ModelParts) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &[0; 8]].concat();
    let length =
        bincode::serde::encode_into_std_write(StoredModel::from(model), &mut bytes, bincode::config::standard())
            .expect("a stored model is plain data, and a vector takes any bytes");
    bytes[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&(length as u64).to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The size of a model's file in bytes. Takes as long as encoding it.
pub fn encoded_size(model: &ModelParts) -> u64 {
    encode_model(model).len() as u64
}

/// Reads the bytes of a model file. Memory is proportional to their number, whatever they claim.
pub fn decode_model(bytes: &[u8]) -> Result<Model, ModelFileError> {
    let damaged = |fault: &dyn ToString| ModelFileError::Damaged(fault.to_string());
    let (version, size) = header(bytes)?;
    let (checked, checksum) =
        bytes.split_last_chunk().filter(|_| bytes.len() as u64 >= size).ok_or(ModelFileError::Truncated)?;
    if bytes.len() as u64 > size || crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
        return Err(damaged(&"its checksum does not match"));
    }
    let body = &checked[HEADER_BYTES..];
    let config = bincode::config::standard();
    let decoded = match version {
        1 => bincode::serde::borrow_decode_from_slice::<Version1, _>(body, config).map(|(old, at)| (old.into(), at)),
        _ => bincode::serde::borrow_decode_from_slice::<StoredModel, _>(body, config),
    };
    match decoded {
        Ok((stored, length)) if length == body.len() => stored.into_model().map_err(|fault| damaged(&fault)),
        _ => Err(damaged(&"its contents do not follow the format")),
    }
}

/// Checks the header, and returns the version and the size of the file that it belongs to.
fn header(start: &[u8]) -> Result<(u32, u64), ModelFileError> {
    let Some(rest) = start.strip_prefix(&MAGIC) else {
        let is_cut = !start.is_empty() && MAGIC.starts_with(start);
        return Err(if is_cut { ModelFileError::Truncated } else { ModelFileError::NotAModel });
    };
    let (version, rest) = rest.split_first_chunk().ok_or(ModelFileError::Truncated)?;
    let length = u64::from_le_bytes(*rest.first_chunk().ok_or(ModelFileError::Truncated)?);
    match u32::from_le_bytes(*version) {
        0 => Err(ModelFileError::Damaged("there is no format version 0".to_owned())),
        known @ 1..=FORMAT_VERSION => Ok((known, length.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64))),
        newer => Err(ModelFileError::Newer(newer)),
    }
}

/// Writes a model file. If that fails, a file that was there stays whole.
pub fn save_model(model: &Model, path: impl AsRef<Path>) -> Result<(), WriteError> {
    OutputFile::save(path, &encode_model(model))
}

/// Reads a model file. Any other file is refused after its first bytes.
pub fn load_model(path: impl AsRef<Path>) -> Result<Model, ModelFileError> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
    file.take(header(&bytes)?.1).read_to_end(&mut bytes)?;
    decode_model(&bytes)
}
