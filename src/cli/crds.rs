//! `gke-operator crds`.

use std::io::Write;

use crate::api;

pub fn execute() -> anyhow::Result<()> {
    for definition in api::definitions() {
        write!(std::io::stdout(), "---\n{}", serde_saphyr::to_string(&definition)?)?;
    }
    Ok(())
}
