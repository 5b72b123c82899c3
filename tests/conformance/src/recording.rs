//! The traffic of a run, without what identifies the project or its other clusters.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::findings::Findings;

/// Fields whose whole value is replaced by `${<field>}`.
const HIDDEN: [&str; 7] = [
    "clientCertificate",
    "clientKey",
    "clusterCaCertificate",
    "endpoint",
    "password",
    "privateEndpoint",
    "publicEndpoint",
];

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub source: String,
    /// What the probes saw, by the name of the emulator's switch.
    pub switches: BTreeMap<String, String>,
    pub exchanges: Vec<Exchange>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Exchange {
    pub method: String,
    pub url: String,
    pub request: Value,
    pub status: u16,
    pub response: Value,
}

impl Exchange {
    pub fn accepted(self) -> Result<Value> {
        ensure!(self.status == 200, "GKE answered {}: {}", self.status, self.response["error"]["message"]);
        Ok(self.response)
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Whether a cluster is, or an operation is on, the cluster of this name.
pub fn concerns(item: &Value, cluster: &str) -> bool {
    item["name"] == cluster
        || item["targetLink"].as_str().is_some_and(|link| link.split('/').any(|part| part == cluster))
}

impl Recording {
    pub(crate) fn scrubbed(mut exchanges: Vec<Exchange>, project: &str, cluster: &str, findings: &Findings) -> Self {
        // An operation's links name the project by its number, and so do some errors.
        let texts = exchanges.iter().flat_map(|it| [&it.response["targetLink"], &it.response["error"]["message"]]);
        let number = texts.filter_map(Value::as_str).find_map(project_number);
        let mut secrets = vec![(project.to_owned(), "${projectId}")];
        secrets.extend(number.map(|number| (number, "${projectNumber}")));

        let mut last_answers = HashMap::new();
        exchanges.retain_mut(|exchange| {
            for list in ["clusters", "operations"] {
                if let Some(Value::Array(items)) = exchange.response.get_mut(list) {
                    items.retain(|item| concerns(item, cluster));
                }
            }
            exchange.url = scrub_text(&exchange.url, &secrets);
            scrub(&mut exchange.request, &secrets);
            scrub(&mut exchange.response, &secrets);
            // Polls mostly repeat themselves.
            exchange.method != "GET"
                || last_answers.insert(exchange.url.clone(), exchange.response.clone()).as_ref()
                    != Some(&exchange.response)
        });
        let source = format!("tools/conformance, {}", jiff::Timestamp::now().strftime("%F"));
        Self { source, switches: findings.seen(), exchanges }
    }
}

fn project_number(text: &str) -> Option<String> {
    let words: Vec<_> = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let is_it = |pair: &&[&str]| matches!(pair[0], "project" | "projects") && pair[1].parse::<u64>().is_ok();
    words.windows(2).find(is_it).map(|pair| pair[1].to_owned())
}

fn scrub(value: &mut Value, secrets: &[(String, &str)]) {
    match value {
        Value::String(text) => *text = scrub_text(text, secrets),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, secrets)),
        Value::Object(fields) => {
            for (name, value) in fields {
                if HIDDEN.contains(&name.as_str()) {
                    *value = format!("${{{name}}}").into();
                } else {
                    scrub(value, secrets);
                }
            }
        }
        _ => {}
    }
}

fn scrub_text(text: &str, secrets: &[(String, &str)]) -> String {
    let words: Vec<_> = text.split(' ').map(|word| if word.contains('@') { "${email}" } else { word }).collect();
    secrets.iter().fold(words.join(" "), |text, (secret, placeholder)| text.replace(secret, placeholder))
}

#[test]
fn the_projects_number_is_found_in_a_link_or_an_error() {
    for text in ["https://container.googleapis.com/v1/projects/1234/zones/a", "API has not been used in project 1234."]
    {
        assert_eq!(project_number(text).as_deref(), Some("1234"));
    }
    assert_eq!(project_number("projects/acme/zones/1"), None);
}
