//! A real Kubernetes control plane on loopback, for tests, benchmarks and the demo.
//!
//! There is no kubelet, so Pods never run. All calls block and take `&self`: one [`ControlPlane`] in a static can
//! serve tests on many runtimes.

mod audit;
mod control_plane;
mod credentials;
mod output;
mod port;
mod process;
mod program;
mod proxy;
mod scratch;
mod server;
mod shared;

pub use audit::AuditEntry;
pub use control_plane::ControlPlane;
pub use output::{Output, run};
pub use port::Port;
pub use process::{Process, spawn};
pub use program::Program;
pub use proxy::Proxy;
pub use shared::SharedPlane;
