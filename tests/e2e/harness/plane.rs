//! A control plane with all that `kubectl apply -k deploy` installs.

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use gke_rig::{ControlPlane, SharedPlane};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind, PostParams},
    config::{KubeConfigOptions, Kubeconfig},
};
use tokio::runtime::{Builder, Runtime};

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

pub struct Plane {
    pub rig: ControlPlane,
    pub admin: Client,
    /// The shipped ServiceAccount's.
    pub operator_kubeconfig: PathBuf,
}

impl Plane {
    pub fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Plane>> = LazyLock::new(|| Plane::of(SharedPlane::Objects));
        SHARED.clone()
    }

    /// For a test that breaks the control plane, or runs an operator for all namespaces.
    pub fn start() -> Arc<Self> {
        Self::on(ControlPlane::start().unwrap())
    }

    pub fn on(rig: ControlPlane) -> Arc<Self> {
        rig.install_operator().unwrap();
        Self::connect(rig)
    }

    pub fn of(shared: SharedPlane) -> Arc<Self> {
        Self::connect(shared.get().unwrap())
    }

    fn connect(rig: ControlPlane) -> Arc<Self> {
        let admin = RUNTIME.block_on(async {
            let kubeconfig = Kubeconfig::read_from(rig.kubeconfig()).unwrap();
            Client::try_from(
                kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap(),
            )
            .unwrap()
        });
        let operator_kubeconfig = rig.service_account_kubeconfig("gke-operator", "gke-operator", None).unwrap();
        Arc::new(Self { rig, admin, operator_kubeconfig })
    }

    /// For our two kinds, and those of the core group.
    pub fn api(&self, kind: &str, namespace: &str) -> Api<DynamicObject> {
        Api::namespaced_with(self.admin.clone(), namespace, &resource(kind))
    }

    pub fn create_namespace(&self, name: &str) {
        let resource = resource("Namespace");
        let api = Api::<DynamicObject>::all_with(self.admin.clone(), &resource);
        RUNTIME.block_on(api.create(&PostParams::default(), &DynamicObject::new(name, &resource))).unwrap();
    }
}

fn resource(kind: &str) -> ApiResource {
    let (group, version) = if kind.starts_with("Gke") { ("gke-operator.dev", "v1alpha1") } else { ("", "v1") };
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}
