//! Kubernetes Events. A failure to publish one is only logged: a namespace that is being deleted refuses them.

use kube::{
    Client, Resource,
    api::{DynamicObject, ObjectMeta},
    runtime::events::{Event as KubeEvent, EventType, Recorder, Reporter},
};
use serde_json::json;

use super::call::{call, resource};
use crate::{report::Event, settings::Kind, text};

pub struct Events {
    client: Client,
    reporter: Reporter,
    /// Counts the repeats of a warning on one Event.
    warnings: Recorder,
}

impl Events {
    pub fn new(client: Client, identity: String) -> Self {
        let reporter = Reporter { controller: "gke-operator".to_owned(), instance: Some(identity) };
        Self { warnings: Recorder::new(client.clone(), reporter.clone()), client, reporter }
    }

    pub async fn publish(&self, kind: Kind, metadata: &ObjectMeta, event: Event) {
        // A recorder holds every Event for minutes, at some kilobytes each, and only warnings repeat.
        let (type_, recorder) = if event.warning {
            (EventType::Warning, self.warnings.clone())
        } else {
            (EventType::Normal, Recorder::new(self.client.clone(), self.reporter.clone()))
        };
        let event = KubeEvent {
            type_,
            // The recorder merges events that differ only in their note.
            action: format!("Reconcile-{}", text::digest([&*event.note], 6)),
            reason: event.reason,
            note: Some(event.note),
            secondary: None,
        };
        let subject = DynamicObject { types: None, metadata: metadata.clone(), data: json!({}) };
        if let Err(error) = call(recorder.publish(&event, &subject.object_ref(&resource(kind)))).await {
            tracing::debug!(%error, "cannot publish an event");
        }
    }
}
