//! Holds a roll that we have paused until the workloads that it has moved are well.

use super::gate::Gate;
use crate::{
    model::evidence::PauseCause,
    plan::{Plan, Step, Wait, input::Input, memory::Progress},
};

pub struct Pause;

impl Gate for Pause {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let cause = input.memory.pause_before(step)?;
        let (verify, record) = (input.desired.cluster.verify()?, input.memory.verification()?);
        // The next gate says what cannot be read.
        if record.is_blind() {
            return None;
        }
        let own = record.open_steps().find(|own| own.pool == step.pool && own.progress != Progress::Running);
        let down = record.symptom_holding(own);
        // Only a read after the roll has stopped shows all that it has moved.
        let is_seen = own.is_none() || (record.read_at.is_some() && own.is_some_and(|own| own.is_seen_stopped));
        let settles =
            own.is_some() && *cause == PauseCause::Canary && verify.has_canary && !record.has_been_quiet(verify);
        (down.is_some() || !is_seen || settles).then(|| Wait::Pause {
            cause: cause.clone(),
            down: down.map(|symptom| format!("{} ({})", symptom.object, symptom.reason)),
        })
    }
}
