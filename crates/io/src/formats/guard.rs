//! The decoders of binary formats meet some damaged files with a panic. For the user that is bad input, not a bug.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Cause, ReadError};

thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });

/// Runs a decoder, and turns its panic into an error without a trace. Every other panic is reported as before.
pub(super) fn guarded<T>(decode: impl FnOnce() -> Result<T, ReadError>) -> Result<T, ReadError> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !DECODING.get() {
                report(panic);
            }
        }));
    });
    let outer = DECODING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(outer);
    result.unwrap_or_else(|_| Err(Cause::format("the file is damaged").into()))
}
