//! Changes of the maintenance policy, which GKE replaces whole.

use serde_json::Value;

use super::context::Context;
use crate::{
    api::Impact,
    model::WINDOWS,
    settings::{Change, Difference, Method, Object, path},
};

pub const SETTING: &str = "maintenancePolicy";

/// A change that sends the live policy as it is, with its `resourceVersion`, so that GKE refuses it if that is stale.
pub fn resend(context: &Context) -> Change {
    let mut fields = Object::from_iter([(SETTING.to_owned(), path::get(&context.live.settings, SETTING).clone())]);
    path::remove(&mut fields, "maintenancePolicy.window.dailyMaintenanceWindow.duration");
    let method = Method::Verb("setMaintenancePolicy");
    Change { setting: SETTING, method, impact: Impact::None, differences: Vec::new(), fields, after: Vec::new() }
}

/// Takes a field out of the policy that the change sends.
pub fn remove(change: &mut Change, field: &str) {
    path::remove(&mut change.fields, field);
    change.fields.entry(SETTING).or_insert_with(|| Object::new().into());
}

/// Adds the removal of the live window to the changes, if the spec asks for that.
pub fn remove_window(context: &Context, changes: &mut Vec<Change>) {
    let forms = WINDOWS.into_iter().map(|form| (form, path::get(&context.live.settings, form)));
    for (form, live) in forms.filter(|(_, live)| context.spec.removes_window && !live.is_null()) {
        let index = changes.iter().position(|change| change.setting == SETTING).unwrap_or_else(|| {
            changes.push(resend(context));
            changes.len() - 1
        });
        changes[index].differences.push(Difference { path: form, live: live.clone(), wanted: Value::Null });
        remove(&mut changes[index], form);
    }
}
