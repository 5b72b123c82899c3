//! The settings of a pool that replaces another.

use serde_json::{Value, json};

use super::{
    Object,
    constraints::{SSD_COUNTS, is_custom},
    creation::omitted_defaults,
    machine::Machine,
    mirrors,
    overlay::{DISK_PERFORMANCE, merge, settable},
    path,
    tree::Kind,
};

/// The spec's settings, and those of the `live` pool wherever the spec is silent.
pub fn inherit(spec: &Object, live: &Object) -> Object {
    let mut old = settable(Kind::Pool, live);
    // GKE leaves false and zero out of its answers, and left out of a create call they would become its defaults.
    for (field, default) in omitted_defaults(Kind::Pool, live) {
        path::set(&mut old, field, if default.is_boolean() { json!(false) } else { json!(0) });
    }
    // GKE derives these from the version and the pod range.
    let image_types = [live, spec].map(|pool| path::get(pool, "config.imageType"));
    if image_types.iter().any(|image_type| !image_type.is_null() && !is_custom(image_type)) {
        path::remove(&mut old, "config.nodeImageConfig");
    }
    path::remove(&mut old, "networkConfig.podIpv4CidrBlock");
    if path::is_true(spec, "networkConfig.createPodRange") || !path::text(spec, "networkConfig.subnetwork").is_empty() {
        path::remove(&mut old, "networkConfig.podRange");
    }
    let [from, to] = [live, spec].map(|pool| Machine(path::text(pool, "config.machineType")));
    if from != to && !to.0.is_empty() {
        drop_what_follows_the_machine(&mut old, from, to);
    }
    let is_retyped = |field| !["", path::text(live, "config.diskType")].contains(&path::text(spec, field));
    if is_retyped("config.diskType") || is_retyped("config.bootDisk.diskType") {
        drop_what_follows_the_disk_type(&mut old);
    }
    for mirror in mirrors::of(Kind::Pool).filter(|mirror| !path::get(spec, mirror.alias).is_null()) {
        path::remove(&mut old, mirror.source);
    }
    let mut settings = merge(Kind::Pool.fields(), "NodePool", spec, old, &|_, wanted, _| wanted.clone());
    if path::get(spec, "networkConfig.podRange") == path::get(live, "networkConfig.podRange")
        && !path::get(spec, "networkConfig.podRange").is_null()
    {
        // The old pool made that range already.
        path::remove(&mut settings, "networkConfig.createPodRange");
        path::remove(&mut settings, "networkConfig.podIpv4CidrBlock");
    }
    settings
}

/// Drops the settings that came with the old machine type, or that the new one dictates.
fn drop_what_follows_the_machine(old: &mut Object, from: Machine, to: Machine) {
    if from.has_local_ssds() || to.has_local_ssds() {
        path::remove(old, "config.localSsdCount");
        for count in SSD_COUNTS {
            // Zero keeps the way in which the SSDs are used, and leaves their number to the new machine.
            if path::remove(old, count).is_some() && to.has_local_ssds() {
                path::set(old, count, Value::from(0));
            }
        }
    }
    if from.has_accelerators() || to.has_accelerators() {
        path::remove(old, "config.accelerators");
    }
    if from.series() != to.series() {
        path::remove(old, "config.minCpuPlatform");
    }
    if !to.boots_from(path::text(old, "config.diskType")) {
        path::remove(old, "config.diskType");
        drop_what_follows_the_disk_type(old);
    }
}

fn drop_what_follows_the_disk_type(old: &mut Object) {
    path::remove(old, "config.storagePools");
    for field in DISK_PERFORMANCE {
        path::remove(old, &format!("config.bootDisk.{field}"));
    }
}
