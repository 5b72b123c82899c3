//! The commands that give orders: each works out its annotations from status, shows them, asks once, and writes them.

mod approve;
mod flow;
mod hold;
mod listing;
mod retry;
mod rounds;
mod rush;
mod send;
mod target;
mod undo;

use std::process::ExitCode;

use self::{
    flow::{Common, Manner, run},
    target::Target,
};
use super::fleet::Kinds;
use crate::api::annotation;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Approve the plans that clusters wait with
    Approve(Args<approve::Flags>),
    /// Take a security patch through the waves, past approval, windows and soaks
    Rush(Args<rush::Flags>),
    /// Start no new disruptive step until release
    Hold(Args<hold::HoldFlags>),
    /// Lift a hold, and with --resume a cancel or a rollback
    Release(Args<hold::ReleaseFlags>),
    /// Stop an upgrade where it is
    Cancel(Args<NoFlags>),
    /// Take the latest upgrade back, on pools that have finished it too
    Rollback(Args<NoFlags>),
    /// Forget failures, and try again at once
    Retry(Args<NoFlags>),
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Args<F: clap::Args> {
    #[command(flatten)]
    flags: F,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct NoFlags;

pub async fn execute(verb: Verb) -> anyhow::Result<ExitCode> {
    let manner = |words, kinds, decide| Manner { words, kinds, may_destroy: false, reads_status: true, decide };
    match verb {
        Verb::Approve(Args { flags, common }) => {
            let decide = |target: Target| approve::decide(target, &flags);
            let manner =
                Manner { may_destroy: flags.destroy, ..manner(["Approve", "Approved"], Kinds::Clusters, &decide) };
            run(common, manner).await
        }
        Verb::Rush(Args { flags, common }) => {
            let decide = |target: Target| rush::decide(target, &flags);
            run(common, manner(["Rush", "Rushed"], Kinds::ClustersAndPools, &decide)).await
        }
        Verb::Hold(Args { flags, common }) => {
            let decide = |target: Target| hold::hold(target, &flags);
            run(common, Manner { reads_status: false, ..manner(["Hold", "Held"], Kinds::Clusters, &decide) }).await
        }
        Verb::Release(Args { flags, common }) => {
            let decide = |target: Target| hold::release(target, &flags);
            run(
                common,
                Manner { reads_status: false, ..manner(["Release", "Released"], Kinds::ClustersAndPools, &decide) },
            )
            .await
        }
        Verb::Cancel(Args { common, .. }) => {
            let decide = |target: Target| undo::decide(target, annotation::CANCEL);
            run(common, manner(["Cancel the upgrade of", "Ordered a stop for"], Kinds::Clusters, &decide)).await
        }
        Verb::Rollback(Args { common, .. }) => {
            let decide = |target: Target| undo::decide(target, annotation::ROLLBACK);
            run(common, manner(["Roll back", "Ordered a rollback for"], Kinds::Clusters, &decide)).await
        }
        Verb::Retry(Args { common, .. }) => {
            run(common, manner(["Retry", "Ordered a retry for"], Kinds::ClustersAndPools, &retry::decide)).await
        }
    }
}
