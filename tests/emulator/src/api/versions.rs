//! Which versions GKE accepts where.

use std::time::Duration;

use serde_json::Value;

use crate::error::{ApiError, Result, refuse_if};
use crate::json::{self, Document};
use crate::lifecycle::Work;
use crate::model::operation::Effect;
use crate::{Catalogue, Channel, Cluster, Gke, OperationKind, Pool, Switch, Version};

const MOST_SKEW: u32 = 2;
const FIRST_TWO_STEP_MINOR: u32 = 33;

fn highest(alias: &str, versions: impl Iterator<Item = Version>) -> Result<Version> {
    let version = versions.filter(|version| version.matches(alias)).max();
    version.ok_or_else(|| ApiError::invalid(format!("No valid versions with the prefix \"{alias}\" found.")))
}

impl Gke {
    fn resolve(&self, catalogue: &Catalogue, channel: Option<Channel>, sent: &str) -> Result<Version> {
        match Version::parse(sent) {
            Some(version) => Ok(version),
            None if matches!(sent, "" | "-") => Ok(catalogue.channel(channel).default),
            None => {
                let scope = channel.filter(|_| self.config.switches.is_on(Switch::AliasesResolveInChannel));
                highest(sent, catalogue.channel(scope).versions.iter().copied())
            }
        }
    }

    /// `from` is the control plane's present version; none at creation.
    fn check_offered(
        &self,
        catalogue: &Catalogue,
        channel: Option<Channel>,
        version: Version,
        from: Option<Version>,
    ) -> Result<()> {
        let offer = catalogue.channel(channel);
        let in_grace = catalogue.in_grace(version, self.now);
        let in_faster_channel = from.is_none_or(|from| from.minor == version.minor)
            && Channel::ALL
                .into_iter()
                .any(|other| Some(other) > channel && catalogue.channel(Some(other)).versions.contains(&version));
        if offer.versions.contains(&version) || (offer.has_minor(version.minor) && (in_grace || in_faster_channel)) {
            return Ok(());
        }
        let Some(channel) = channel.filter(|_| catalogue.listed().any(|listed| listed == version)) else {
            return Err(ApiError::invalid(format!("Master version \"{version}\" is unsupported.")));
        };
        let mut versions = offer.versions.clone();
        versions.sort_unstable();
        let channel = channel.name();
        Err(ApiError::invalid(format!(
            "Master version must be one of \"{channel}\" channel supported versions {versions:?}."
        )))
    }

    /// The channel and version of a new cluster.
    pub(super) fn initial_version(&self, location: &str, sent: &Value) -> Result<(Option<Channel>, Version)> {
        let catalogue = self.catalogue(location);
        let asked = sent.text("initialClusterVersion");
        let channel = match sent.text("releaseChannel.channel") {
            "" if matches!(asked, "" | "-" | "upgrade-target") => Some(Channel::Regular),
            "" => {
                let has_it =
                    |&channel: &Channel| catalogue.channel(Some(channel)).versions.iter().any(|v| v.matches(asked));
                [Channel::Stable, Channel::Regular, Channel::Rapid].into_iter().find(has_it).or(Some(Channel::Regular))
            }
            name => Channel::named(name),
        };
        let version = match asked {
            "upgrade-target" => catalogue.channel(channel).upgrade_target,
            _ => self.resolve(catalogue, channel, asked)?,
        };
        self.check_offered(catalogue, channel, version, None)?;
        Ok((channel, version))
    }

    /// `two_step` is a RollbackSafeUpgrade, or null.
    pub(super) fn upgrade_master(&self, cluster: &Cluster, sent: &str, two_step: &Value) -> Result<Work> {
        refuse_if!(sent.is_empty(), "Master version must be specified.");
        refuse_if!(cluster.doc.flag("enableKubernetesAlpha"), "Alpha clusters cannot be upgraded.");
        let catalogue = self.catalogue(cluster.name.location());
        let (current, target) = (cluster.version, self.resolve(catalogue, cluster.channel(), sent)?);
        let cannot = format!("Master cannot be upgraded to \"{target}\"");
        let mut soak = soak_duration(two_step)?;
        if cluster.soak.is_none_or(|soak| soak.previous != target) {
            refuse_if!(
                target.minor < current.minor,
                "{cannot}: specified version is not newer than the current version."
            );
            refuse_if!(
                target.minor > current.minor + 1,
                "{cannot}: cannot upgrade the master more than a minor version at a time."
            );
            if target != current {
                self.check_offered(catalogue, cluster.channel(), target, Some(current))?;
            }
        }
        if target.minor > current.minor {
            refuse_if!(cluster.soak.is_some(), "{cannot}: the previous minor upgrade must be completed first.");
            refuse_if!(
                soak.is_some() && target.minor < FIRST_TWO_STEP_MINOR,
                "{cannot}: two-step upgrades require version 1.{FIRST_TWO_STEP_MINOR} or later."
            );
            for pool in &cluster.pools {
                super::constraints::check_cgroups(&pool.doc, target)?;
            }
            for pool in cluster.pools.iter().filter(|_| self.config.switches.is_on(Switch::RefuseBreakingSkew)) {
                let (name, oldest) = (&pool.name, pool.oldest_node());
                refuse_if!(
                    oldest.minor + MOST_SKEW < target.minor,
                    "{cannot}: node pool \"{name}\" at version \"{oldest}\" would be more than two minor versions behind."
                );
            }
        } else {
            soak = None;
        }
        let edits =
            (!two_step.is_null()).then(|| ("rollbackSafeUpgrade".into(), two_step.clone())).into_iter().collect();
        Ok(Work::on_cluster(OperationKind::UpgradeMaster, Effect::UpgradeMaster { target, soak, edits }))
    }

    /// The version for a new pool, or for an upgrade of `pool`.
    pub(super) fn node_version(&self, cluster: &Cluster, pool: Option<&Pool>, sent: &str) -> Result<Version> {
        let (catalogue, master) = (self.catalogue(cluster.name.location()), cluster.version);
        let previous = cluster.soak.map(|soak| soak.previous);
        let version = match sent {
            "" => {
                previous.filter(|_| self.config.switches.is_on(Switch::SoakDefaultsPoolsToPrevious)).unwrap_or(master)
            }
            "-" => master,
            _ => self.resolve(catalogue, cluster.channel(), sent)?,
        };
        let in_use = version == master || Some(version) == previous || pool.is_some_and(|pool| pool.version == version);
        refuse_if!(!in_use && !catalogue.usable_for_nodes(version), "Node version \"{version}\" is unsupported.");
        refuse_if!(
            version.minor > master.minor,
            "Node version \"{version}\" must not have a greater minor version than master version \"{master}\"."
        );
        if let Some(emulated) = cluster.emulated_minor() {
            refuse_if!(
                version.minor > emulated,
                "Node version \"{version}\" must not have a greater minor version than emulated version \"1.{emulated}\"."
            );
        }
        refuse_if!(
            version > master && self.config.switches.is_on(Switch::RefuseNewerNodePatch),
            "desired node version \"{version}\" cannot be greater than current master version \"{master}\"."
        );
        refuse_if!(
            version.minor + MOST_SKEW < master.minor,
            "Node version \"{version}\" must be within two minor versions of master version \"{master}\"."
        );
        Ok(version)
    }
}

pub(super) fn soak_duration(two_step: &Value) -> Result<Option<Duration>> {
    let soak = json::duration(two_step.text("controlPlaneSoakDuration"));
    refuse_if!(
        soak.is_some_and(|soak| !(Duration::from_hours(6)..=Duration::from_hours(7 * 24)).contains(&soak)),
        "control_plane_soak_duration must be between 6 hours and 7 days."
    );
    Ok(soak)
}
