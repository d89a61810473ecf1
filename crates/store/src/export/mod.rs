//! A model in forms that other programs read. See `docs/export.md`.

mod c;
mod json;
#[cfg(feature = "onnx")]
mod onnx;

pub use c::{FloatError, PrefixError, export_c, export_c_float};
pub use json::export_json;
#[cfg(feature = "onnx")]
pub use onnx::export_onnx;
