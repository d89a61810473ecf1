//! Gradients, explanations, exports, intervals and lags, against closed forms, enumeration and other languages.

mod contributions;
mod effects;
mod export;
mod gradient;
mod intervals;
mod lags;
mod models;
mod report;
mod unknown;
mod weights;
mod wide;
