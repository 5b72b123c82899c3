//! What GKE did, beside what the emulator assumes.

use std::{collections::BTreeMap, fmt};

use anyhow::Result;
use gke_emulator::{Switch, Switches};

pub const BUSY_WORDING: &str = "busy_wording";
pub const OPERATION_CAP: &str = "operation_cap";
pub const LONGEST_POOL_NAME: &str = "longest_pool_name";

/// By the assumption's name: what GKE did, or why that was not seen.
#[derive(Default)]
pub struct Findings(BTreeMap<String, Result<String>>);

impl Findings {
    pub fn note(&mut self, assumption: &str, seen: Result<String>) {
        self.0.insert(assumption.to_owned(), seen);
    }

    pub fn switch(&mut self, switch: Switch, seen: Result<bool>) {
        self.note(&format!("{switch:?}"), seen.map(|on| on.to_string()));
    }

    pub fn seen(&self) -> BTreeMap<String, String> {
        self.0.iter().filter_map(|(name, seen)| Some((name.clone(), seen.as_ref().ok()?.clone()))).collect()
    }
}

/// The emulator's switches, set as `seen` says.
pub fn switches(seen: &BTreeMap<String, String>) -> Switches {
    let mut switches = Switches::default();
    for switch in Switch::ALL {
        if let Some(on) = seen.get(&format!("{switch:?}")) {
            switches.set(switch, on == "true");
        }
    }
    let number = |name, default| seen.get(name).map_or(default, |text| text.parse().unwrap_or(usize::MAX));
    switches.operation_cap = number(OPERATION_CAP, switches.operation_cap);
    switches.longest_pool_name = number(LONGEST_POOL_NAME, switches.longest_pool_name);
    switches
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let defaults = Switches::default();
        let switches = Switch::ALL.map(|switch| (format!("{switch:?}"), defaults.is_on(switch).to_string()));
        let values = [
            (BUSY_WORDING.to_owned(), format!("{:?}", defaults.busy_wording)),
            (OPERATION_CAP.to_owned(), defaults.operation_cap.to_string()),
            (LONGEST_POOL_NAME.to_owned(), defaults.longest_pool_name.to_string()),
        ];
        writeln!(f, "{:<33}{:<14}GKE", "ASSUMPTION", "EMULATOR")?;
        for (name, assumed) in switches.into_iter().chain(values) {
            let seen = match self.0.get(&name) {
                Some(Ok(seen)) if *seen == assumed => "agrees".to_owned(),
                Some(Ok(seen)) => format!("DIFFERS: {seen}"),
                Some(Err(why)) => format!("not seen: {why:#}"),
                None => "not seen: the run ended early".to_owned(),
            };
            writeln!(f, "{name:<33}{assumed:<14}{seen}")?;
        }
        Ok(())
    }
}
