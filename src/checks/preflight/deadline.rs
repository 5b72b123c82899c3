//! Dates on which GKE acts by itself, or the cluster stops working.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use x509_parser::pem::Pem;

use super::{
    facts::Facts,
    found::{Found, Stake},
};
use crate::{api::Check, model::NO_CHANNEL};

/// Time enough to take a fleet through its waves.
const NOTICE: SignedDuration = SignedDuration::from_hours(60 * 24);
/// 2027-06-14.
const END_OF_NO_CHANNEL: Timestamp = Timestamp::constant(1_812_931_200, 0);

const SUPPORT: &str = "GKE then upgrades the cluster by itself, through any exclusion. Upgrade it before.";
const AUTHORITY: &str = "Nothing can then reach the cluster. GKE starts a rotation 30 days before, which replaces every node and breaks old kubeconfigs: rotate the credentials yourself, with gcloud container clusters update --start-credential-rotation.";
const CHANNEL: &str = "GKE then moves the cluster to STABLE. Choose a channel in releaseChannel.channel.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let warn = |fact: String, date: Timestamp, advice| {
        let fact = format!("{fact} on {}", date.strftime("%F"));
        Found::warning(Check::Deadline, &facts.cluster_object(), &fact, advice).due(date)
    };
    let is_near = |date: &Timestamp| *date < facts.now + NOTICE;
    let end_of_support = facts.inspection.outlook.as_ref().ok().and_then(|outlook| outlook.end_of_support);
    let support = end_of_support.filter(is_near).zip(facts.live.version);
    let expiry = expiry(facts.live.text("masterAuth.clusterCaCertificate")).filter(is_near);
    let has_no_channel = facts.live.channel() == NO_CHANNEL;
    [
        expiry
            .map(|date| warn("Its certificate authority expires".to_owned(), date, AUTHORITY).at_stake(Stake::Access)),
        support.map(|(date, version)| warn(format!("Support for {} ends", version.minor), date, SUPPORT)),
        has_no_channel
            .then(|| warn("It has no release channel, which GKE ends".to_owned(), END_OF_NO_CHANNEL, CHANNEL)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// During a rotation there are two, and the later one takes over.
fn expiry(authority: &str) -> Option<Timestamp> {
    let bundle = BASE64_STANDARD.decode(authority).ok()?;
    let not_after = |pem: Pem| Timestamp::from_second(pem.parse_x509().ok()?.validity().not_after.timestamp()).ok();
    Pem::iter_from_buffer(&bundle).map_while(Result::ok).filter_map(not_after).max()
}
