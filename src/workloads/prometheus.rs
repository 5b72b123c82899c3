//! Instant PromQL queries.

use std::{collections::BTreeMap, time::Duration};

use reqwest::Url;
use serde_json::Value;

use crate::{api::Query, gke, model::ClusterId, text};

/// A query for a verdict has a few series.
const MAX_BYTES: usize = 1 << 20;

pub struct Prometheus {
    http: reqwest::Client,
    /// Google's API.
    managed: Url,
    /// `--prometheus`.
    sources: BTreeMap<String, Url>,
}

impl Prometheus {
    pub fn new(managed: Url, sources: BTreeMap<String, Url>) -> reqwest::Result<Self> {
        let http =
            reqwest::Client::builder().timeout(Duration::from_secs(15)).redirect(reqwest::redirect::Policy::none());
        Ok(Self { http: http.build()?, managed, sources })
    }

    /// Returns the lowest and the highest sample. `token` goes only to Google.
    pub async fn ask(&self, query: &Query, id: &ClusterId, token: Result<&str, &String>) -> Result<(f64, f64), String> {
        let base = |url: &Url| url.as_str().trim_end_matches('/').to_owned();
        let request = if let Some(name) = &query.source {
            let source = self.sources.get(name).ok_or_else(|| format!("--prometheus defines no source {name:?}"))?;
            self.http.post(format!("{}/api/v1/query", base(source)))
        } else {
            let url =
                format!("{}/v1/projects/{}/location/global/prometheus/api/v1/query", base(&self.managed), id.project);
            self.http.post(url).bearer_auth(token?)
        };
        // These three have been checked to be plain names.
        let text = query
            .query
            .replace("$project", &id.project)
            .replace("$location", &id.location)
            .replace("$cluster", &id.name);
        // A source's URL may hold a password.
        let silent = |error: reqwest::Error| format!("no answer: {:#}", anyhow::Error::from(error.without_url()));
        let response = request.form(&[("query", text)]).send().await.map_err(silent)?;
        let (status, body) = (response.status(), gke::body_within(response, MAX_BYTES).await.map_err(silent)?);
        let body =
            body.ok_or_else(|| format!("the answer is over the limit of {} MiB; aggregate it", MAX_BYTES >> 20))?;
        let answer = serde_json::from_slice(&body).unwrap_or_default();
        if status.is_success() { extremes(&answer) } else { Err(refusal(status.as_u16(), &answer)) }
    }
}

/// Other errors than those of syntax may quote the labels of samples, which status must not show.
fn refusal(code: u16, answer: &Value) -> String {
    let of_prometheus = if answer["errorType"] == "bad_data" { &answer["error"] } else { &answer["errorType"] };
    let words = of_prometheus.as_str().or(answer["error"]["message"].as_str()).unwrap_or("no reason is given");
    text::clip(&format!("{code}: {words}"), 300)
}

fn extremes(answer: &Value) -> Result<(f64, f64), String> {
    let result = &answer["data"]["result"];
    let samples: Vec<_> = match (answer["data"]["resultType"].as_str(), result.as_array()) {
        (Some("scalar"), _) => vec![&result[1]],
        (Some("vector"), Some(series)) => series.iter().map(|sample| &sample["value"][1]).collect(),
        _ => return Err("the answer is neither an instant vector nor a scalar".to_owned()),
    };
    let number = |sample: &Value| sample.as_str()?.parse::<f64>().ok().filter(|value| !value.is_nan());
    let values = samples.into_iter().map(number).collect::<Option<Vec<_>>>().ok_or("a sample is NaN")?;
    let (lowest, highest) = (values.iter().copied().reduce(f64::min), values.iter().copied().reduce(f64::max));
    lowest.zip(highest).ok_or_else(|| "it has no sample".to_owned())
}
