//! The rules and summaries agree with the schema. After a refresh of the schema, these name what is new.

use std::collections::BTreeSet;

use super::KINDS;
use crate::settings::{
    Impact, Kind, MIRRORS, Method,
    descriptions::summaries,
    rule::Class,
    schema::{self, Field, Type},
};

/// Looks in the schema itself, which has the excluded fields too.
fn field(root: &'static schema::Message, path: &str) -> Option<&'static Field> {
    let mut keys = path.split('.');
    let first = root.get(keys.next()?)?;
    keys.try_fold(first, |field, key| field.fields().get(key))
}

#[track_caller]
fn assert_none(what: &str, found: impl IntoIterator<Item = impl ToString>) {
    let found = crate::text::list(found);
    assert!(found.is_empty(), "{what}: {found}");
}

#[test]
fn every_leaf_has_a_class() {
    for kind in KINDS {
        let unclassed = kind.leaves().into_iter().filter(|leaf| leaf.traits.class.is_none());
        assert_none("needs a rule", unclassed.map(|leaf| &leaf.path));
    }
}

#[test]
fn every_rule_and_mirror_has_a_leaf_and_none_has_a_twin() {
    for kind in KINDS {
        let stale = kind.rules().iter().filter(|rule| match rule.class {
            Some(Class::Excluded) => field(kind.message(), rule.path).is_none(),
            _ => kind.node(rule.path.trim_end_matches(".*")).is_none(),
        });
        assert_none("names no field", stale.map(|rule| rule.path));
        let mut seen = BTreeSet::new();
        assert_none("has two rules", kind.rules().iter().map(|rule| rule.path).filter(|path| !seen.insert(*path)));
    }
    let stale = MIRRORS.iter().filter(|mirror| {
        mirror.kind.node(mirror.alias).is_none() || field(mirror.kind.message(), mirror.source).is_none()
    });
    assert_none("mirrors no field", stale.map(|mirror| mirror.alias));
}

#[test]
fn every_top_level_field_has_a_summary_and_every_summary_a_field() {
    for kind in KINDS {
        let described: Vec<_> = summaries(kind).map(|(path, _)| path).collect();
        assert_none("needs a summary", kind.fields().keys().filter(|name| !described.contains(name)));
        assert_none("summarises no field", described.iter().filter(|path| kind.node(path).is_none()));
        assert_eq!(described.iter().collect::<BTreeSet<_>>().len(), described.len(), "a field has two summaries");
    }
}

#[test]
fn every_field_of_an_update_request_is_used_or_has_a_reason_not_to_be() {
    let (versions, envelope) = ("version steps send it", "addresses or guards the request");
    let per_pool = "nodePools.update does the same";
    let cluster = vec![
        ("desiredEmulatedVersion", "completeControlPlaneUpgrade does the same"),
        ("desiredImage", per_pool),
        ("desiredImageProject", per_pool),
        ("desiredImageType", per_pool),
        ("desiredMasterVersion", versions),
        ("desiredNodePoolId", envelope),
        ("desiredNodeVersion", per_pool),
        ("desiredRollbackSafeUpgrade", versions),
        ("enableK8sBetaApis", "desiredK8sBetaApis does the same"),
        ("etag", envelope),
        ("removedAdditionalPodRangesConfig", "the planner sends it as the second stage of additionalPodRangesConfig"),
        ("userManagedKeysConfig", "deprecated for desiredUserManagedKeysConfig"),
    ];
    let pool = vec![
        ("clusterId", envelope),
        ("etag", envelope),
        ("name", envelope),
        ("nodeConfigUpdateMode", "an option of one request, which no setting stands for"),
        ("nodePoolId", envelope),
        ("nodeVersion", versions),
        ("projectId", envelope),
        ("zone", envelope),
    ];
    let leaves: Vec<_> = KINDS.into_iter().flat_map(Kind::leaves).collect();
    for (message, methods, excused) in [
        ("ClusterUpdate", &[Method::UpdateCluster, Method::UpdatePoolThroughCluster][..], cluster),
        ("UpdateNodePoolRequest", &[Method::UpdatePool], pool),
    ] {
        let units =
            leaves.iter().filter_map(|leaf| leaf.traits.unit.as_ref()).filter(|unit| methods.contains(&unit.method));
        let used: BTreeSet<_> = units.filter_map(|unit| unit.request.split('.').next()).collect();
        let unused: Vec<_> = schema::message(message).keys().copied().filter(|name| !used.contains(name)).collect();
        assert_eq!(unused, excused.into_iter().map(|(name, _)| name).collect::<Vec<_>>(), "{message}");
    }
}

#[test]
fn what_gke_documents_as_rolling_in_place_or_fixed_is_classed_so() {
    let rolls = "config.imageType config.machineType config.diskSizeGb config.diskType config.bootDisk config.kubeletConfig \
        config.linuxNodeConfig config.gvnic config.confidentialNodes config.gcfsConfig config.storagePools \
        config.resourceLabels config.containerdConfig";
    let in_place = "config.labels config.taints config.tags autoscaling management upgradeSettings";
    let fixed = "config.serviceAccount config.oauthScopes config.metadata config.spot config.preemptible \
        config.minCpuPlatform config.localSsdCount config.shieldedInstanceConfig config.sandboxConfig config.bootDiskKmsKey \
        config.reservationAffinity config.advancedMachineFeatures maxPodsConstraint placementPolicy networkConfig.podRange \
        networkConfig.subnetwork";
    let cluster_rolls = "networkPolicy shieldedNodes networkConfig.enableIntraNodeVisibility addonsConfig.dnsCacheConfig \
        nodePoolDefaults.nodeConfigDefaults.gcfsConfig locations";
    let cluster_fixed = "description network subnetwork autopilot.enabled ipAllocationPolicy.clusterIpv4CidrBlock \
        ipAllocationPolicy.servicesIpv4CidrBlock ipAllocationPolicy.useIpAliases privateClusterConfig.masterIpv4CidrBlock \
        privateClusterConfig.privateEndpointSubnetwork defaultMaxPodsConstraint confidentialNodes enableKubernetesAlpha";
    for (kind, paths, impact) in [
        (Kind::Pool, rolls, Some(Impact::Nodes)),
        (Kind::Pool, in_place, Some(Impact::None)),
        (Kind::Pool, fixed, None),
        (Kind::Cluster, cluster_rolls, Some(Impact::Nodes)),
        (Kind::Cluster, cluster_fixed, None),
    ] {
        for leaf in paths.split(' ').flat_map(|path| kind.node(path).unwrap().leaves()) {
            assert_eq!(leaf.traits.unit.as_ref().map(|_| leaf.traits.impact), impact, "{}", leaf.path);
        }
    }
}

#[test]
fn no_leaf_has_a_type_that_cannot_be_compared() {
    let untyped = KINDS.into_iter().flat_map(Kind::leaves).filter(|leaf| leaf.field.kind == Type::Any);
    assert_none("has no type", untyped.map(|leaf| &leaf.path));
}

#[test]
fn each_crd_fits_the_annotation_that_kubectl_apply_writes() {
    for crd in crate::api::definitions() {
        let bytes = crd.to_string().len();
        println!("{}: {bytes} bytes", crd["metadata"]["name"]);
        assert!(bytes < 262_144);
    }
}
