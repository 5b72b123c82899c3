//! After a restore, no upgrade starts until each cluster of the namespace has been read, since one may have failed.

use super::gate::{Gate, waits_for_its_time};
use crate::plan::{Plan, Step, Wait, input::Input};

pub struct UnreadPeer;

impl Gate for UnreadPeer {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let (unread, until) =
            input.observed.failed_elsewhere.iter().find_map(|peer| Some((peer, peer.awaited_until?)))?;
        let applies = input.upgrade_of(step).is_some() && waits_for_its_time(input, step);
        applies.then(|| Wait::UnreadPeer { peer: unread.name.clone(), until })
    }
}
