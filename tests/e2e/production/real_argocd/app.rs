//! The example's Application, with a Git repository, a namespace, a GKE and an operator of its own.

use std::{ops::Deref, process::Command};

use gke_emulator::Config;
use gke_rig::Output;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use serde_json::{Value, json};

use super::server::ARGO;
use crate::{
    harness::{Operator, RUNTIME, Scene, eventually},
    production::{Files, objects, shipped},
};

pub struct App {
    _operator: Operator,
    scene: Scene,
    pub repository: Files,
}

impl Deref for App {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl App {
    /// Syncs these objects, and waits until they are Healthy. Its clusters are not registered, so nothing dials them.
    pub fn with(objects: &[Value]) -> Self {
        let app = Self::new(Scene::on(ARGO.plane.clone(), Config::synthetic()), &[]);
        app.write(objects);
        let mut application = app.example("clusters");
        application["spec"]["source"].as_object_mut().unwrap().remove("kustomize");
        app.create(application);
        app.is("Synced", "Healthy");
        app
    }

    /// With no grace period, only the order of Argo CD's calls can spare a cluster.
    pub fn new(scene: Scene, flags: &[&str]) -> Self {
        let operator = scene.operator(&[&["--grace-period=0s"], flags].concat());
        let app = Self { _operator: operator, scene, repository: Files::new() };
        app.git(&["init", "--initial-branch=main"]);
        app
    }

    /// A file of `examples/gitops/argocd`, pointed at this repository.
    pub fn example(&self, name: &str) -> Value {
        let text = shipped(&format!("examples/gitops/argocd/{name}.yaml"));
        let url = format!("file://{}", self.repository.root());
        objects(&text.replace("https://git.example.com/acme/platform.git", &url)).remove(0)
    }

    /// The Application takes the name of the namespace that it syncs to.
    pub fn create(&self, mut application: Value) {
        application["metadata"]["name"] = json!(self.namespace);
        application["spec"]["destination"]["namespace"] = json!(self.namespace);
        self.apply_manifests(&application.to_string());
    }

    /// Makes these the repository's objects, and has Argo CD look.
    pub fn push(&self, objects: &[Value]) {
        self.write(objects);
        let refresh = Patch::Merge(json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}));
        RUNTIME.block_on(self.api().patch(&self.namespace, &PatchParams::default(), &refresh)).unwrap();
    }

    pub fn write(&self, objects: &[Value]) {
        let documents: Vec<_> = objects.iter().map(Value::to_string).collect();
        self.repository.write("examples/gitops/clusters/objects.yaml", documents.join("\n---\n"));
        self.repository.write("examples/gitops/clusters/kustomization.yaml", "resources: [objects.yaml]");
        self.git(&["add", "--all"]);
        self.git(&["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=change"]);
    }

    fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(args).current_dir(self.repository.root()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        gke_rig::run(git, "").unwrap().success().unwrap().trim().to_owned()
    }

    fn api(&self) -> Api<DynamicObject> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("argoproj.io", "v1alpha1", "Application"));
        Api::namespaced_with(self.plane.admin.clone(), "argocd", &resource)
    }

    /// Waits until Argo CD has seen the last commit, and the Application's status fits.
    #[track_caller]
    pub fn wait(&self, fits: impl Fn(&Value) -> bool) -> Value {
        let head = self.git(&["rev-parse", "HEAD"]);
        let status = || RUNTIME.block_on(self.api().get(&self.namespace)).unwrap().data["status"].take();
        eventually(status, |status| status["sync"]["revision"] == head && fits(status))
    }

    /// Waits for this state, with no sync under way.
    #[track_caller]
    pub fn is(&self, sync: &str, health: &str) {
        self.wait(|it| {
            it["sync"]["status"] == sync
                && it["health"]["status"] == health
                && it["operationState"]["phase"] != "Running"
        });
    }

    /// Waits until the running or last sync has this in its message.
    #[track_caller]
    pub fn sync_says(&self, text: &str) {
        self.wait(|it| it["operationState"]["message"].as_str().is_some_and(|message| message.contains(text)));
    }

    /// Runs `argocd app VERB NAME ARGS`.
    pub fn cli(&self, verb: &[&str], args: &[&str]) -> Output {
        ARGO.cli(&[&["app"], verb, &[&self.namespace], args].concat())
    }

    pub fn try_act(&self, kind: &str, name: &str, action: &str) -> Output {
        self.cli(&["actions", "run"], &[action, "--kind", kind, "--resource-name", name])
    }

    /// Runs an action, once Argo CD offers it.
    #[track_caller]
    pub fn act(&self, kind: &str, name: &str, action: &str) {
        let list = || self.cli(&["actions", "list"], &["--kind", kind, "--resource-name", name, "--out=json"]);
        eventually(list, |list| {
            let actions: Vec<Value> = serde_json::from_str(&list.stdout).unwrap_or_default();
            actions.iter().any(|it| it["Action"] == action && it["Disabled"] == false)
        });
        self.try_act(kind, name, action).success().unwrap();
    }

    /// Runs an action, then makes self-heal apply the object, which must leave the action's work as it is.
    #[track_caller]
    pub fn act_and_heal(&self, kind: &str, name: &str, action: &str) {
        let state = || {
            let object = self.get(kind, name);
            json!([object["metadata"]["annotations"], object["spec"]])
        };
        let before = state();
        self.act(kind, name, action);
        let after = state();
        assert_ne!(before, after, "{action} did nothing");
        self.patch(kind, name, json!({"metadata": {"labels": {"from": "hand"}}}));
        eventually(|| self.get(kind, name), |object| object["metadata"]["labels"]["from"] == "git");
        assert_eq!(state(), after, "self-heal undid {action}");
    }
}
