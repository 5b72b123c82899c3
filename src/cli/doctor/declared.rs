//! What the GkeClusters say of how their clusters are to be read.

use kube::{
    Api,
    api::{ApiResource, DynamicObject, ListParams},
};

use crate::{
    api::{Endpoint, GkeCluster},
    cli::kubernetes::Kubernetes,
    model::{LiveCluster, Managed},
};

/// The GkeClusters of one project.
#[derive(Default)]
pub struct Declared(Vec<GkeCluster>);

impl Declared {
    pub async fn read(kubernetes: &Kubernetes, namespace: Option<&str>, project: &str) -> anyhow::Result<Self> {
        let (client, resource) = (kubernetes.client().await?, ApiResource::erase::<GkeCluster>(&()));
        let api: Api<DynamicObject> = match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        };
        let decode = |mut object: DynamicObject| {
            let spec = serde_json::from_value(object.data["spec"].take()).ok()?;
            Some(GkeCluster { metadata: object.metadata, spec, status: None })
        };
        let objects = api.list(&ListParams::default().match_any()).await?.into_iter().filter_map(decode);
        Ok(Self(objects.filter(|object| object.spec.project == project).collect()))
    }

    /// Whether it has an object, and none that would have the operator dial it.
    pub fn is_opted_out(&self, live: &LiveCluster) -> bool {
        let mut objects = self.objects_for(live).peekable();
        objects.peek().is_some() && objects.all(|object| !object.has_preflight() && !object.has_verification())
    }

    pub fn endpoint(&self, live: &LiveCluster) -> Option<Endpoint> {
        self.objects_for(live).find_map(|object| object.spec.connection.as_ref()?.endpoint)
    }

    fn objects_for(&self, live: &LiveCluster) -> impl Iterator<Item = &GkeCluster> {
        let place = (live.text("location"), live.text("name"));
        self.0.iter().filter(move |object| (&*object.spec.location, &*object.name_in_gke()) == place)
    }
}
