//! Downloads and checksums.

use std::time::Duration;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use ureq::{Agent, Proxy};

/// Far above any listed file.
const MAX_BYTES: u64 = 1 << 28;

pub fn agent(proxy: Option<Proxy>) -> Agent {
    // This fails only if a provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which public, checksummed files do not need")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let seconds = |seconds| Some(Duration::from_secs(seconds));
    let timeouts = Agent::config_builder().timeout_resolve(seconds(15)).timeout_connect(seconds(15));
    timeouts.timeout_global(seconds(300)).proxy(proxy).build().into()
}

pub fn download(agent: &Agent, url: &str, sha256: &str) -> Result<Vec<u8>> {
    let bytes = agent.get(url).call()?.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?;
    verify(&bytes, sha256)?;
    Ok(bytes)
}

pub fn verify(bytes: &[u8], sha256: &str) -> Result<()> {
    let found: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    ensure!(found == sha256, "its SHA-256 checksum is {found}, but the manifest has {sha256}");
    Ok(())
}
