//! Model files, through the public interface.

mod model_file;
mod output_file;
mod properties;
