//! Model files and exports for opticom.
//!
//! [`save_model`] and [`load_model`] keep every bit of a model. [`export_c`] and [`export_json`] write it for other
//! programs, as does `export_onnx` with the feature `onnx`. An [`OutputFile`] appears whole or not at all.

mod export;
mod model_file;
mod output_file;

#[cfg(feature = "onnx")]
pub use export::export_onnx;
pub use export::{FloatError, PrefixError, export_c, export_c_float, export_json};
pub use model_file::{
    FORMAT_VERSION, ModelFileError, decode_model, encode_model, encoded_size, load_model, save_model,
};
pub use output_file::{OutputFile, WriteError};
