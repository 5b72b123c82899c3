//! What a read of a cluster gives. Unless the world has `pods`, each pool has one Deployment,
//! whose one pod is on the first node that a roll replaces.

use gke_emulator::{Operation, Pool, Version};
use jiff::SignedDuration;

use super::world::World;
use crate::{
    model::{
        inspection::{DeprecatedCalls, Details, Webhook, WebhookRule},
        workloads::{Node, Phase, Pod, Revision, Snapshot, Workload},
    },
    text,
};

pub fn snapshot(world: &mut World, cluster: &str) -> Result<Snapshot, String> {
    world.facts.of_mut(cluster).workloads.reads += 1;
    let (facts, mut snapshot) = (&world.facts.of(cluster).workloads, Snapshot::default());
    if facts.is_unreadable(world.now) {
        return Err("no answer".to_owned());
    }
    if let Some(pods) = &mut world.pods {
        // After an outage, the pods are listed again.
        let back = facts.outages.iter().map(|(_, until)| *until).filter(|until| *until <= world.now);
        pods.listed = back.fold(pods.listed, Ord::max);
        return Ok(pods.snapshot());
    }
    for pool in world.gke.cluster(cluster).into_iter().flat_map(|live| &live.pools) {
        let (created, version) = first_node(world, cluster, pool);
        let id = text::hash([&*pool.name, &created.to_string()]);
        let mut pods = vec![Pod { id, node: Some(id), created, since: created, ..Pod::default() }];
        if world.facts.bad_minor.is_some_and(|bad| version.minor >= bad) {
            (pods[0].phase, pods[0].has_error, pods[0].reason) =
                (Phase::Unready, true, Some("CrashLoopBackOff".into()));
        }
        let version = version.to_string().parse().ok();
        snapshot.nodes.push(Node { id, boot: id, pool: pool.name.clone(), version, since: created, ..Node::default() });
        let (id, name) = (text::hash([&*pool.name]), format!("Deployment {}", pool.name));
        let revisions = vec![Revision { controller: id, ..Revision::default() }];
        snapshot.workloads.push(Workload { id, name, desired: Some(1), revisions, pods, ..Workload::default() });
    }
    Ok(snapshot)
}

/// What pre-flight reads: the same, and one webhook.
pub fn in_detail(world: &mut World, cluster: &str) -> Result<(Snapshot, Details), String> {
    let is_broken = world.facts.of(cluster).workloads.webhook_broken_since.is_some();
    let webhook = Webhook {
        configuration: "policy".to_owned(),
        name: "policy.example.com".to_owned(),
        service: Some(("policy".to_owned(), "webhook".to_owned())),
        fails_closed: true,
        has_endpoint: !is_broken,
        rules: vec![WebhookRule {
            api_groups: vec![String::new()],
            resources: vec!["pods".to_owned()],
            ..WebhookRule::default()
        }],
        ..Webhook::default()
    };
    let deprecated_calls = Ok(DeprecatedCalls { is_complete: true, ..DeprecatedCalls::default() });
    Ok((snapshot(world, cluster)?, Details { webhooks: vec![webhook], deprecated_calls, ..Details::default() }))
}

/// When it was created, and its version.
fn first_node(world: &World, cluster: &str, pool: &Pool) -> (i64, Version) {
    // A roll takes a tenth of its time to begin.
    let has_begun = |roll: &&Operation| roll.is_done() || world.now >= roll.start + SignedDuration::from_secs(10);
    let last = world.operations_on(cluster, Some(&pool.name)).filter(|roll| roll.replaces_nodes).rfind(has_begun);
    let target = last.and_then(|roll| roll.versions).map(|(_, to)| to).filter(|to| pool.node_versions.contains(to));
    (last.map_or(0, |roll| roll.start.as_second() + 10), target.unwrap_or(pool.oldest_node()))
}
