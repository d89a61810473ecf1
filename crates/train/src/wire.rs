//! The steps of a fit as bytes, for a scheduler to move between its own processes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::draft::Draft;
use crate::pipeline::Task;
use crate::refine::Step;
use crate::rows::Survey;

/// What travels between the processes of one fit. This is no file format: they must run the same release.
pub trait Message: Serialize + DeserializeOwned {
    /// Its bytes.
    fn encode(&self) -> Vec<u8> {
        let release = env!("CARGO_PKG_VERSION");
        bincode::serde::encode_to_vec((release, self), bincode::config::standard()).expect("a message is plain data")
    }

    /// Reads what [`Message::encode`] gave.
    fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let config = bincode::config::standard();
        match bincode::serde::borrow_decode_from_slice(bytes, config) {
            Ok((env!("CARGO_PKG_VERSION"), length)) => {
                bincode::serde::decode_from_slice(&bytes[length..], config).ok().map(|(message, _)| message)
            }
            _ => None,
        }
        .ok_or(Error::NotInParts("every process needs the same release of opticom"))
    }
}

impl Message for Survey {}
impl Message for Task {}
impl Message for Draft {}
impl Message for Step {}
