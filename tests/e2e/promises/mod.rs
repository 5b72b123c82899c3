//! What must hold between objects, and between reconciles.

mod consent;
mod deletion;
mod isolation;
mod status;
mod stops;
mod waste;

use std::{thread::sleep, time::Duration};

use gke_rig::Proxy;

use crate::harness::{Operator, Scene};

/// An operator whose calls to GKE can be held up.
fn operator_behind_a_proxy(scene: &Scene, flags: &[&str]) -> (Operator, Proxy) {
    let proxy = Proxy::start(scene.emulator.url().trim_start_matches("http://").parse().unwrap()).unwrap();
    let endpoint = format!("--gke-endpoint=http://{}", proxy.address());
    (scene.operator(&[flags, &[&endpoint]].concat()), proxy)
}

/// Does `first`, and then `second` while the reconcile that `first` began is waiting for GKE.
fn during_a_read(proxy: &Proxy, first: impl FnOnce(), second: impl FnOnce()) {
    proxy.cut();
    first();
    sleep(Duration::from_secs(3));
    second();
    proxy.restore();
}

fn calls_ending(scene: &Scene, end: &str) -> usize {
    scene.gke().calls().iter().filter(|call| call.path.ends_with(end)).count()
}

fn requests(scene: &Scene, verb: &str, resource: &str) -> usize {
    let log = scene.plane.rig.audit().unwrap();
    let is_ours = |it: &&gke_rig::AuditEntry| it.user != "admin" && it.namespace == scene.namespace;
    log.iter().filter(is_ours).filter(|it| it.verb == verb && it.resource == resource).count()
}
