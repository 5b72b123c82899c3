//! Laws that hold for any versions and any settings. A failure names its seed.

use fastrand::Rng;
use serde_json::Value;

use super::{
    KINDS,
    bench::FUTURE,
    differing, is_within,
    samples::{goes_with, may_remove, sample},
};
use crate::{
    settings::{
        Kind, MIRRORS, Object, compare, create_only, inherit, mirrors::read_through, path, settable, tree::Node,
        validate,
    },
    version::{MAX_SKEW, Version, VersionRequest},
};

/// Small numbers, so that ties are common, of lengths whose text sorts otherwise.
fn version(rng: &mut Rng) -> ([u32; 4], Version) {
    let numbers = [(); 4].map(|()| rng.choice([0, 1, 2, 3, 9, 10, 100, 999_999_999]).unwrap());
    let [major, minor, patch, build] = numbers;
    (numbers, format!("{major}.{minor}.{patch}-gke.{build}").parse().unwrap())
}

#[test]
fn versions_are_ordered_by_their_numbers_and_survive_printing() {
    for seed in 0..5000 {
        let rng = &mut Rng::with_seed(seed);
        let ((m, a), (n, b)) = (version(rng), version(rng));
        assert_eq!(a.cmp(&b), m.cmp(&n), "{a} {b}");
        assert_eq!(format!("v{a}").parse(), Ok(a));
        assert_eq!(Version::reported(&format!("{a}+preview")), Some(a));
        assert_eq!(a.minor.behind(b.minor) == 0, a.minor >= b.minor, "{a} {b}");
        assert_eq!(a.minor.behind(a.minor.next()), 1);
        assert_eq!(a.within_skew_of(b), (m[0], m[1] + MAX_SKEW) >= (n[0], n[1]), "{a} {b}");
        let texts = [(2, a.minor.to_string()), (3, format!("{}.{}", a.minor, m[2])), (4, a.to_string())];
        for (length, text) in texts {
            let request = VersionRequest::parse(&text).unwrap().unwrap();
            assert_eq!(request.to_string(), text);
            assert_eq!(request.matches(b), m[..length] == n[..length], "{text} {b}");
            assert_eq!(request.is_met_by(b), n[..length] >= m[..length], "{text} {b}");
            assert_eq!(text.parse::<Version>().is_ok(), length == 4);
        }
    }
}

/// Leaves that may be set together, with one name for each setting.
pub fn compatible_leaves(kind: Kind, rng: &mut Rng) -> Vec<&'static Node> {
    let mut leaves = kind.leaves();
    let pivot = rng.choice(&leaves).unwrap().path.clone();
    let is_alias =
        |leaf: &Node| MIRRORS.iter().any(|mirror| mirror.kind == kind && is_within(&leaf.path, mirror.alias));
    leaves.retain(|leaf| goes_with(&pivot, &leaf.path) && !is_alias(leaf) && !leaf.path.ends_with("ingService"));
    leaves
}

pub fn some_settings(leaves: &[&Node], rng: &mut Rng) -> Object {
    let (mut settings, share) = (Object::new(), rng.f32());
    for leaf in leaves {
        if rng.f32() < share {
            path::set(&mut settings, &leaf.path, sample(leaf, rng.usize(..2)));
        }
    }
    settings
}

fn cases() -> impl Iterator<Item = (u64, Kind, Object, Object)> {
    (0..120).zip(KINDS.into_iter().cycle()).map(|(seed, kind)| {
        let rng = &mut Rng::with_seed(seed);
        let leaves = compatible_leaves(kind, rng);
        (seed, kind, validate(kind, &some_settings(&leaves, rng)).unwrap(), some_settings(&leaves, rng))
    })
}

#[test]
fn after_the_updates_nothing_updatable_differs_and_what_the_spec_left_unset_is_untouched() {
    for (seed, kind, mut spec, mut before) in cases() {
        // An update of these does not send the live values back. `constraints` has their tests.
        for merged in ["autopilot.enabled", "enableK8sBetaApis", "config.nodeImageConfig"] {
            path::remove(&mut spec, merged);
            path::remove(&mut before, merged);
        }
        path::remove(&mut before, "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig");
        let comparison = compare(kind, &spec, &before);
        // The harshest GKE: each request field replaces its whole message.
        let mut after = before.clone();
        for change in &comparison.changes {
            for difference in &change.differences {
                let unit = kind.node(difference.path).unwrap().traits.unit.as_ref().unwrap();
                path::set(&mut after, &unit.path, path::get(&change.fields, &unit.request).clone());
            }
        }
        let fixed: Vec<_> = comparison.immutable.iter().map(|difference| difference.path).collect();
        assert_eq!(differing(kind, &spec, &after), fixed, "seed {seed}");

        let (set, unset): (Vec<_>, Vec<_>) =
            kind.leaves().into_iter().partition(|leaf| !path::get(&spec, &leaf.path).is_null());
        // An add-on that was off by its absence is kept off in words.
        let (before, after) = (read_through(kind, &spec, &before), read_through(kind, &spec, &after));
        for leaf in unset.iter().filter(|leaf| !leaf.path.starts_with("config.bootDisk.")) {
            let excused = || set.iter().any(|other| may_remove(&other.path, path::get(&spec, &other.path), &leaf.path));
            assert!(
                path::get(&after, &leaf.path) == path::get(&before, &leaf.path) || excused(),
                "seed {seed}: {}",
                leaf.path
            );
        }
        assert_eq!(create_only(kind, &after), create_only(kind, &before), "seed {seed}");
    }
}

#[test]
fn a_spec_made_from_a_resource_is_valid_and_shows_no_difference() {
    fn age(value: &mut Value, rng: &mut Rng) {
        match value {
            Value::String(name) if name.contains('_') && rng.u8(..8) == 0 => *name = "FUTURE_VALUE".to_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| age(item, rng)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| age(field, rng));
                if !fields.contains_key("first") && !fields.contains_key("second") {
                    fields.insert(FUTURE.to_owned(), 7.into());
                }
            }
            _ => {}
        }
    }
    for (seed, kind, spec, mut live) in cases() {
        assert_eq!(differing(kind, &spec, &spec), [""; 0], "seed {seed}");
        live.values_mut().for_each(|value| age(value, &mut Rng::with_seed(seed)));
        let made = settable(kind, &live);
        assert_eq!(validate(kind, &made).as_ref(), Ok(&made), "seed {seed}");
        assert_eq!(differing(kind, &made, &live), [""; 0], "seed {seed}");
    }
}

#[test]
fn a_replacement_meets_the_spec_whatever_the_old_pool_had() {
    for (seed, kind, spec, live) in cases().filter(|(_, kind, ..)| *kind == Kind::Pool) {
        let mut differences = differing(kind, &spec, &inherit(&spec, &live));
        // A range that exists is named, and not made again.
        differences.retain(|path| *path != "networkConfig.podIpv4CidrBlock");
        assert_eq!(differences, [""; 0], "seed {seed}");
    }
}
