//! The kinds of object that a store holds.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray, strum::IntoStaticStr)]
pub enum Kind {
    Node,
    Pod,
    Deployment,
    ReplicaSet,
    StatefulSet,
    DaemonSet,
    CronJob,
    Job,
    Budget,
    ValidatingWebhooks,
    MutatingWebhooks,
    ApiService,
    EndpointSlice,
}

impl Kind {
    pub fn path(self) -> &'static str {
        match self {
            Self::Node => "/api/v1/nodes",
            Self::Pod => "/api/v1/pods",
            Self::Deployment => "/apis/apps/v1/deployments",
            Self::ReplicaSet => "/apis/apps/v1/replicasets",
            Self::StatefulSet => "/apis/apps/v1/statefulsets",
            Self::DaemonSet => "/apis/apps/v1/daemonsets",
            Self::CronJob => "/apis/batch/v1/cronjobs",
            Self::Job => "/apis/batch/v1/jobs",
            Self::Budget => "/apis/policy/v1/poddisruptionbudgets",
            Self::ValidatingWebhooks => "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
            Self::MutatingWebhooks => "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
            Self::ApiService => "/apis/apiregistration.k8s.io/v1/apiservices",
            Self::EndpointSlice => "/apis/discovery.k8s.io/v1/endpointslices",
        }
    }
}
