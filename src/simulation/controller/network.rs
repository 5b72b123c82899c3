//! The operator's two ways out, to the API server and to Google, with their delays and faults.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::State as Shared,
    http::{Method, StatusCode, Uri},
};
use futures::{future::BoxFuture, stream};
use gke_emulator::Delivery;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    api_server::{CLUSTERS, POOLS, is_selected},
    history::Breakage,
    safety,
    state::{State, World, all, condition},
};
use crate::{
    gke::{self, Transport},
    model::{Failure, FailureKind, Request, Verb},
    simulation::store::NAMESPACE,
};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

type Query = BTreeMap<String, String>;

impl World {
    /// Half of a call. Every other task, and the history, can run here.
    async fn travel(&self, extra: Duration) {
        self.calls.send_modify(|count| *count += 1);
        let usual = Duration::from_millis(self.state.lock().rng.u64(1..20));
        sleep(usual + extra).await;
    }
}

pub fn kube_client(world: Arc<World>) -> kube::Client {
    kube::Client::new(Router::new().fallback(serve).with_state(world), NAMESPACE)
}

async fn serve(Shared(world): Shared<Arc<World>>, method: Method, uri: Uri, body: Bytes) -> (StatusCode, Body) {
    let url = reqwest::Url::parse(&format!("http://api{uri}")).unwrap();
    let query: Query = url.query_pairs().into_owned().collect();
    let resource = [CLUSTERS, POOLS].into_iter().find(|resource| uri.path().split('/').any(|part| part == *resource));
    if query.contains_key("watch")
        && let Some(resource) = resource
    {
        return (StatusCode::OK, watch(world, resource, query));
    }
    let delay = world.state.lock().faults.slow_api.pop().unwrap_or_default();
    world.travel(delay).await;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let answer = answer(&mut world.state.lock(), &method, resource, uri.path(), &query, &body);
    if method == Method::PATCH {
        world.written.send_replace(());
    }
    world.travel(delay).await;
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
            state.say(|| format!("  event on {}: {}", body["regarding"]["name"], body["note"]));
            let verdict = safety::check_event(state, body);
            state.judge(verdict);
        }
        return Ok(json!({"metadata": {}}).to_string());
    };
    let Some(name) = path.split('/').skip_while(|part| *part != resource).nth(1) else {
        let items: Vec<_> = all(&state.api.objects, resource)
            .filter(|object| is_selected(object, query))
            .map(Value::to_string)
            .collect();
        return Ok(format!(
            r#"{{"metadata":{{"resourceVersion":"{}"}},"items":[{}]}}"#,
            state.api.log.len(),
            items.join(",")
        ));
    };
    let before = state.api.get(resource, name).ok_or(404_u16)?.clone();
    if method == Method::GET {
        return Ok(before.to_string());
    }
    if state.is_broken(name) && state.faults.breakage == Some(Breakage::StatusRefused) {
        return Err(403);
    }
    let (name, now) = ((resource, name.to_owned()), state.now());
    let after = state.api.patch(&name, body, now)?;
    state.say(|| {
        format!("  {}: {} {}", name.1, condition(&after, "Ready")["reason"], condition(&after, "Ready")["message"])
    });
    if !state.is_broken(&name.1) {
        state.facts.last_write = Some(now);
    }
    let verdict = safety::check_patch(state, &name, &before, &after);
    state.judge(verdict);
    Ok(after.to_string())
}

fn watch(world: Arc<World>, resource: &'static str, query: Query) -> Body {
    let (seen, written): (usize, _) = (query["resourceVersion"].parse().unwrap(), world.written.subscribe());
    Body::from_stream(stream::unfold(
        (world, query, seen, written),
        move |(world, query, mut seen, mut written)| async move {
            loop {
                let next = {
                    let state = world.state.lock();
                    let change = state.api.log.get(seen);
                    change.map(|change| {
                        (change.resource == resource)
                            .then(|| Some((change.event(&query)?, change.visible.duration_since(state.now()))))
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
                    return Some((Ok::<_, Infallible>(event), (world, query, seen, written)));
                }
            }
        },
    ))
}

pub struct Google(pub Arc<World>);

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
        let (world, no_answer) = (&self.0, || Failure::new(FailureKind::Transient, "no answer"));
        let is_far = ["q".to_owned(), gke_emulator::project_number("q").to_string()]
            .iter()
            .any(|project| request.path.split('/').nth(1) == Some(project));
        let (breakage, is_down, slowness, late) = {
            let state = &mut *world.state.lock();
            let now = state.now();
            if request.verb != Verb::Get {
                state.say(|| format!("  {:?} {} {}", request.verb, request.path, json!(request.body)));
                state.gke.advance(now);
                let verdict = safety::check_write(state, request);
                state.judge(verdict);
                state.facts.last_write =
                    state.facts.last_write.max((!is_far || state.faults.breakage.is_none()).then_some(now));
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
            let world = world.clone();
            tokio::spawn(async move {
                sleep(REQUEST_TIMEOUT + late).await;
                let state = &mut *world.state.lock();
                state.say(|| "  the late create call arrives".to_owned());
                state.facts.last_write = Some(state.now());
                state.gke.handle(state.now(), sent);
            });
            self.0.travel(REQUEST_TIMEOUT).await;
            return Err(no_answer());
        }
        if breakage == Some(Breakage::Hangs) {
            world.travel(REQUEST_TIMEOUT).await;
            return Err(no_answer());
        }
        world.travel(Duration::ZERO).await;
        if is_down || breakage == Some(Breakage::Denied) {
            return Err(gke::classify(if is_down { 503 } else { 403 }, &Value::Null));
        }
        let response = {
            let state = &mut *world.state.lock();
            state.gke.handle(state.now(), sent)
        };
        world.travel(slowness.unwrap_or_default()).await;
        match (response.delivery, response.status) {
            (Delivery::Whole, 200) => Ok(serde_json::to_vec(&response.body).unwrap()),
            (Delivery::Whole, code) => Err(gke::classify(code, &response.body)),
            _ => Err(no_answer()),
        }
    }
}
