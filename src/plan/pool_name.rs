//! The names of replacement pools, by which they are found again with no status.
//!
//! Live pools carry these names, so the scheme must never change.

use serde_json::Value;

use crate::{
    model::PoolSpec,
    settings::{self, Kind},
    text,
};

/// GKE wants a pool's name to be under 40 characters.
const STEM_LENGTH: usize = 28;
const HALF: usize = 5;

/// `<name>-<hash of the create-only settings>`.
pub fn successor(pool: &PoolSpec) -> String {
    named(&pool.name, &create_only_hash(pool))
}

pub fn create_only_hash(pool: &PoolSpec) -> String {
    text::digest([&*Value::from(settings::create_only(Kind::Pool, &pool.settings)).to_string()], HALF)
}

/// The hash's second half checks the first, so that a stranger's `general-0123456789` is not taken for ours.
fn named(name: &str, hash: &str) -> String {
    let stem: String = name.chars().take(STEM_LENGTH).collect();
    format!("{stem}-{hash}{}", text::digest([name, hash], HALF))
}

/// Whether `live` is the pool `name`, or one that was made to replace it.
pub fn belongs(live: &str, name: &str) -> bool {
    // Every live pool is tried against every object, so most must be ruled out before any hash is taken.
    let stem = &name[..name.floor_char_boundary(STEM_LENGTH)];
    if !live.starts_with(stem) {
        return false;
    }
    let suffix = live.rsplit_once('-').map(|(_, suffix)| suffix).filter(|suffix| suffix.len() == 2 * HALF);
    let hash =
        suffix.and_then(|suffix| suffix.get(..HALF)).filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
    live == name || hash.is_some_and(|hash| named(name, hash) == live)
}

/// Whether two objects with these pool names could claim the same live pool.
pub fn overlap(one: &str, other: &str) -> bool {
    belongs(one, other) || belongs(other, one)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pool(name: &str, config: &Value) -> PoolSpec {
        let settings = json!({"config": config}).as_object().unwrap().clone();
        PoolSpec { name: name.to_owned(), settings, ..PoolSpec::default() }
    }

    #[test]
    fn the_name_depends_on_create_only_settings_alone_and_never_changes() {
        let name = successor(&pool("general", &json!({"spot": true, "machineType": "a"})));
        assert_eq!(name, "general-bf9a329bf2");
        assert_eq!(name, successor(&pool("general", &json!({"spot": true, "machineType": "b"}))));
        assert_ne!(name, successor(&pool("general", &json!({"spot": false}))));
    }

    #[test]
    fn only_our_own_replacements_belong() {
        let long = "a".repeat(40);
        let name = successor(&pool(&long, &json!({"spot": true})));
        assert!(name.len() < 40 && belongs(&name, &long));
        assert!(!belongs(&name, &"a".repeat(39)));
        assert!(!belongs("general-0123456789", "general"));
        assert!(!belongs("general-ééééé", "general"));
    }
}
