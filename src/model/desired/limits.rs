//! The most that a spec's settings may hold. Each limit is above GKE's own, and together they bound the time of a plan.

use serde_json::Value;

use crate::settings::{Invalid, Object};

/// In one list or map.
const MAX_ENTRIES: usize = 1000;
const MAX_VALUES: usize = 10_000;
/// Of keys and text. Compute takes 512 KiB of metadata.
const MAX_BYTES: usize = 1 << 20;

/// For each of a cluster's pools, on average. An ordinary pool has a few dozen values.
const SHARE: Size = Size { values: 300, bytes: 80 << 10 };
/// A cluster with fewer pools has as much room as one with this many.
const MIN_SHARES: usize = 100;

pub fn check(settings: &Object) -> Result<(), Invalid> {
    measure(settings).map(drop)
}

/// For each of a cluster's pools, why it is refused if they are too large together. The largest go first.
pub fn check_together(pools: &[&Object]) -> Vec<Option<String>> {
    // A pool that is over its own limits is refused anyway.
    let mut sizes: Vec<_> = pools.iter().map(|settings| measure(settings).unwrap_or_default()).enumerate().collect();
    sizes.sort_by_key(|(_, size)| (size.values * SHARE.bytes).max(size.bytes * SHARE.values));
    let shares = pools.len().max(MIN_SHARES);
    let (values, bytes) = (shares * SHARE.values, shares * SHARE.bytes);
    let (mut total, mut refusals) = (Size::default(), vec![None; pools.len()]);
    for (index, size) in sizes {
        total = Size { values: total.values + size.values, bytes: total.bytes + size.bytes };
        refusals[index] = (total.values > values || total.bytes > bytes).then(|| {
            format!(
                "the settings of this cluster's pools are together over the limit of {values} values or {} KiB, and this \
                 pool's are among the largest",
                bytes >> 10
            )
        });
    }
    refusals
}

fn measure(settings: &Object) -> Result<Size, Invalid> {
    let mut size = Size::default();
    settings.iter().try_for_each(|(name, value)| size.add(value).map_err(|problem| Invalid::new(name, problem)))?;
    Ok(size)
}

#[derive(Default)]
struct Size {
    values: usize,
    bytes: usize,
}

impl Size {
    fn add(&mut self, value: &Value) -> Result<(), String> {
        let entries = value.as_array().map(Vec::len).or(value.as_object().map(Object::len));
        self.values += 1;
        self.bytes += value.as_str().map_or(0, str::len);
        self.bytes += value.as_object().map_or(0, |map| map.keys().map(String::len).sum());
        if entries > Some(MAX_ENTRIES) {
            return Err(format!("a list or map in it is over the limit of {MAX_ENTRIES} entries"));
        }
        if self.values > MAX_VALUES || self.bytes > MAX_BYTES {
            return Err(format!("the settings are over the limit of {MAX_VALUES} values or {} MiB", MAX_BYTES >> 20));
        }
        let (items, fields) = (value.as_array().into_iter().flatten(), value.as_object().into_iter().flatten());
        items.chain(fields.map(|(_, field)| field)).try_for_each(|inner| self.add(inner))
    }
}
