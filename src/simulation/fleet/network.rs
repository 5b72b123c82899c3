//! The operator's ways out, to the API server, to Google and into the clusters, with their delays and faults.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, Bytes},
    extract,
    http::{Method, StatusCode, Uri},
};
use futures::{future::BoxFuture, stream};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    history::{Breakage, FLEET},
    shared::{Shared, State},
};
use crate::{
    api::Endpoint,
    gke::{self, Transport},
    model::{
        Failure, LiveCluster, Request, Verb, Verify,
        inspection::Details,
        workloads::{Snapshot, Unread},
    },
    simulation::{
        api_server::is_selected,
        checker,
        objects::{CLUSTERS, NAMESPACE, POOLS, all, message, reason},
        workloads,
        world::{body_of, no_answer},
    },
    workloads::{ClusterApi, Tokens, View},
};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

type Query = BTreeMap<String, String>;

impl Shared {
    /// Half of a call. Every other task, and the history, can run here.
    async fn travel(&self, extra: Duration) {
        self.calls.send_modify(|count| *count += 1);
        let usual = Duration::from_millis(self.lock().rng.u64(1..20));
        sleep(usual + extra).await;
    }
}

pub fn kube_client(shared: Arc<Shared>) -> kube::Client {
    kube::Client::new(Router::new().fallback(serve).with_state(shared), NAMESPACE)
}

async fn serve(
    extract::State(shared): extract::State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> (StatusCode, Body) {
    let url = reqwest::Url::parse(&format!("http://api{uri}")).unwrap();
    let query: Query = url.query_pairs().into_owned().collect();
    let resource = [CLUSTERS, POOLS].into_iter().find(|resource| uri.path().split('/').any(|part| part == *resource));
    if query.contains_key("watch")
        && let Some(resource) = resource
    {
        return (StatusCode::OK, watch(shared, resource, query));
    }
    let delay = shared.lock().faults.slow_api.pop().unwrap_or_default();
    shared.travel(delay).await;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let answer = answer(&mut shared.lock(), &method, resource, uri.path(), &query, &body);
    if method == Method::PATCH {
        shared.written.send_replace(());
    }
    shared.travel(delay).await;
    let refusal =
        |code| (code, json!({"kind": "Status", "status": "Failure", "code": code, "message": "no"}).to_string());
    let (code, text) = answer.map_or_else(refusal, |text| (200, text));
    (StatusCode::from_u16(code).unwrap(), text.into())
}

fn answer(
    state: &mut State,
    method: &Method,
    resource: Option<&'static str>,
    path: &str,
    query: &Query,
    body: &Value,
) -> Result<String, u16> {
    if let Some(left) = state.faults.api_errors.checked_sub(1) {
        state.faults.api_errors = left;
        return Err(500);
    }
    let Some(resource) = resource else {
        // An Event, or a look at a CRD.
        if method == Method::POST {
            state.world.say(|| format!("  event on {}: {}", body["regarding"]["name"], body["note"]));
            let [subject, reason] = [&body["regarding"]["name"], &body["reason"]].map(|text| text.as_str().unwrap());
            checker::check_event(&mut state.world, subject, reason);
        }
        return Ok(json!({"metadata": {}}).to_string());
    };
    let Some(name) = path.split('/').skip_while(|part| *part != resource).nth(1) else {
        let items: Vec<_> = all(&state.world.api.objects, resource)
            .filter(|object| is_selected(object, query))
            .map(Value::to_string)
            .collect();
        return Ok(format!(
            r#"{{"metadata":{{"resourceVersion":"{}"}},"items":[{}]}}"#,
            state.world.api.log.len(),
            items.join(",")
        ));
    };
    let before = state.world.api.get(resource, name).ok_or(404_u16)?.clone();
    if method == Method::GET {
        return Ok(before.to_string());
    }
    let is_broken = state.faults.breakage.is_some() && name.starts_with("far");
    if is_broken && state.faults.breakage == Some(Breakage::StatusRefused) {
        return Err(403);
    }
    let (name, now) = ((resource, name.to_owned()), state.world.now);
    let after = state.world.api.patch(&name, body, now)?;
    state.world.say(|| format!("  {}: {} {}", name.1, reason(&after), message(&after)));
    if !is_broken {
        state.last_write = Some(now);
    }
    checker::check_patch(&mut state.world, &name, &before, &after);
    Ok(after.to_string())
}

fn watch(shared: Arc<Shared>, resource: &'static str, query: Query) -> Body {
    let (seen, written): (usize, _) = (query["resourceVersion"].parse().unwrap(), shared.written.subscribe());
    Body::from_stream(stream::unfold(
        (shared, query, seen, written),
        move |(shared, query, mut seen, mut written)| async move {
            loop {
                let next = {
                    let state = shared.lock();
                    let change = state.world.api.log.get(seen);
                    change.map(|change| {
                        (change.resource == resource)
                            .then(|| Some((change.event(&query)?, change.visible.duration_since(state.world.now))))
                            .flatten()
                    })
                };
                let Some(next) = next else {
                    written.changed().await.ok()?;
                    continue;
                };
                seen += 1;
                if let Some((event, delay)) = next {
                    sleep(delay.try_into().unwrap_or_default()).await;
                    return Some((Ok::<_, Infallible>(event), (shared, query, seen, written)));
                }
            }
        },
    ))
}

pub struct Google(pub Arc<Shared>);

impl Transport for Google {
    fn exchange<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Vec<u8>, Failure>> {
        Box::pin(self.call(request))
    }

    fn token(&self) -> BoxFuture<'_, Result<Arc<str>, Failure>> {
        Box::pin(async { Ok("".into()) })
    }
}

impl Google {
    async fn call(&self, request: &Request) -> Result<Vec<u8>, Failure> {
        let answer = self.send(request).await;
        if answer.is_err() && request.verb == Verb::Get {
            let world = &mut self.0.lock().world;
            for cluster in FLEET {
                world.facts.of_mut(cluster).read_failed_until = Some(world.now + world.facts.slowest_reconcile);
            }
        }
        answer
    }

    async fn send(&self, request: &Request) -> Result<Vec<u8>, Failure> {
        let shared = &self.0;
        let is_far = ["q".to_owned(), gke_emulator::project_number("q").to_string()]
            .iter()
            .any(|project| request.path.split('/').nth(1) == Some(project));
        let (breakage, is_down, slowness, late) = {
            let state = &mut *shared.lock();
            let now = state.world.now;
            if request.verb != Verb::Get {
                state.world.say(|| format!("  {:?} {} {}", request.verb, request.path, json!(request.body)));
                checker::check_write(&mut state.world, &request.into());
                state.sent.insert(request.method.1);
                state.last_write = state.last_write.max((!is_far || state.faults.breakage.is_none()).then_some(now));
            }
            let faults = &mut state.faults;
            let slowness = faults.slow_reads.filter(|(until, _)| now < *until && request.method == ("clusters", "get"));
            let late = faults.late_create.take_if(|_| request.method.1 == "create");
            (
                faults.breakage.filter(|_| is_far),
                !is_far && faults.outage_until > Some(now),
                slowness.map(|slow| slow.1),
                late,
            )
        };
        let sent = gke_emulator::Request::from(request);
        if let Some(late) = late {
            let shared = shared.clone();
            tokio::spawn(async move {
                sleep(REQUEST_TIMEOUT + late).await;
                let state = &mut *shared.lock();
                state.world.say(|| "  the late create call arrives".to_owned());
                state.last_write = Some(state.world.now);
                state.world.gke.handle(state.world.now, sent);
            });
            self.0.travel(REQUEST_TIMEOUT).await;
            return Err(no_answer());
        }
        if breakage == Some(Breakage::Hangs) {
            shared.travel(REQUEST_TIMEOUT).await;
            return Err(no_answer());
        }
        shared.travel(Duration::ZERO).await;
        if is_down || breakage == Some(Breakage::Denied) {
            return Err(gke::classify(if is_down { 503 } else { 403 }, &Value::Null));
        }
        let response = {
            let state = &mut *shared.lock();
            state.world.gke.handle(state.world.now, sent)
        };
        shared.travel(slowness.unwrap_or_default()).await;
        Ok(serde_json::to_vec(&body_of(response)?).unwrap())
    }
}

pub struct Clusters(pub Arc<Shared>);

impl ClusterApi for Clusters {
    fn read_in_detail<'a>(
        &'a self,
        live: &'a LiveCluster,
        _: Option<Endpoint>,
        _: &'a str,
        _: usize,
    ) -> BoxFuture<'a, Result<(Snapshot, Details), String>> {
        Box::pin(async move {
            self.0.travel(Duration::ZERO).await;
            workloads::in_detail(&mut self.0.lock().world, live.text("name"))
        })
    }

    fn watch(&self, live: &LiveCluster, _: &Verify, _: Tokens, _: Box<dyn Fn() + Send + Sync>) -> Result<View, String> {
        let (shared, name) = (self.0.clone(), live.text("name").to_owned());
        Ok(Box::new(move || {
            let world = &mut shared.lock().world;
            (world.now, workloads::snapshot(world, &name).map_err(Unread::Failed))
        }))
    }
}
