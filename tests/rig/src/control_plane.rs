//! The servers put together, and the ways to reach them.

use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::scratch::Scratch;
use crate::server::{AUDIT_LOG, Server};
use crate::{AuditEntry, Output, Port, Program, Proxy, audit, credentials, run};

/// etcd and kube-apiserver with RBAC on. Dropping it stops them and removes their files, if it started them.
pub struct ControlPlane {
    // Fields drop in this order: servers before their files.
    servers: Option<Servers>,
    address: SocketAddr,
    kubeconfig: PathBuf,
    scratch: Scratch,
}

struct Servers {
    // Clients before servers, and servers before their ports.
    controller_manager: Mutex<Option<Server>>,
    for_workloads: Mutex<Vec<Server>>,
    api_server: Mutex<Server>,
    _etcd: Server,
    api_program: Program,
    _api_port: Port,
    etcd_port: Port,
    _etcd_peer_port: Port,
}

/// How another process reaches a control plane.
#[derive(Serialize, Deserialize)]
pub(crate) struct Handle {
    address: SocketAddr,
    kubeconfig: PathBuf,
    folder: PathBuf,
}

impl ControlPlane {
    /// Returns once the API server is ready, after a few seconds.
    pub fn start() -> Result<Self> {
        Self::start_with(Program::ApiServer)
    }

    pub fn start_with(api_program: Program) -> Result<Self> {
        let scratch = Scratch::new()?;
        let (api_port, etcd_port, etcd_peer_port) = (Port::reserve()?, Port::reserve()?, Port::reserve()?);
        let token = credentials::generate(&scratch)?;
        let url = format!("https://{}", api_port.address());

        let mut etcd = Server::etcd(&scratch, etcd_port.address(), etcd_peer_port.address())?;
        etcd.wait_until(|| Ok(TcpStream::connect(etcd_port.address()).is_ok()))?;
        let address = api_port.address();
        let servers = Servers {
            controller_manager: Mutex::new(None),
            for_workloads: Mutex::default(),
            api_server: Mutex::new(Server::api_server(api_program, &scratch, address, etcd_port.address())?),
            _etcd: etcd,
            api_program,
            _api_port: api_port,
            etcd_port,
            _etcd_peer_port: etcd_peer_port,
        };
        let kubeconfig = credentials::write_kubeconfig(&scratch, &url, &token, "default")?;
        let plane = Self { servers: Some(servers), address, kubeconfig, scratch };
        plane.servers()?.api_server.lock().unwrap().wait_until(|| plane.is_ready())?;
        Ok(plane)
    }

    pub(crate) fn handle(&self) -> Handle {
        Handle { address: self.address, kubeconfig: self.kubeconfig.clone(), folder: self.scratch.path("") }
    }

    pub(crate) fn attach(Handle { address, kubeconfig, folder }: Handle) -> Self {
        Self { servers: None, address, kubeconfig, scratch: Scratch::Borrowed(folder) }
    }

    fn servers(&self) -> Result<&Servers> {
        self.servers.as_ref().context("this control plane is shared: start one of your own")
    }

    /// Installs all that `kubectl apply -k deploy` does.
    pub fn install_operator(&self) -> Result<()> {
        self.kubectl(&["apply", "-k", concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy")], "")?.success()?;
        self.kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"], "")?.success()?;
        // kubectl has cached what was served before the CRDs, and would not know the category `gke`.
        self.kubectl(&["api-resources"], "")?.success().map(drop)
    }

    /// A token with the shipped role for looking into a cluster. It stands for Google's.
    pub fn reader_token(&self) -> Result<String> {
        let role = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/verify/rbac.yaml");
        self.kubectl(&["apply", "-f", role], "")?.success()?;
        self.token_with_role("google", "gke-operator-verify")
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    /// The kubeconfig of the user `admin`, who may do anything.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// A kubeconfig with the rights of an existing ServiceAccount, and its namespace as the default.
    /// `server` replaces the API server's URL, for example with a [`Proxy::url`].
    pub fn service_account_kubeconfig(&self, namespace: &str, name: &str, server: Option<&str>) -> Result<PathBuf> {
        let token = self.kubectl(&["create", "token", name, "--namespace", namespace, "--duration=24h"], "")?;
        let token = token.success().with_context(|| format!("no token for {namespace}/{name}"))?;
        credentials::write_kubeconfig(&self.scratch, server.unwrap_or(&self.url()), token.trim(), namespace)
    }

    /// A command that reaches this control plane as the admin, and none of the developer's own settings.
    pub fn command(&self, program: Program) -> Result<Command> {
        let mut command = Command::new(program.path()?);
        // HELM_KUBEAPISERVER and its like would override the kubeconfig.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_")) {
            command.env_remove(name);
        }
        command.env("KUBECONFIG", &self.kubeconfig).env("KUBERC", "off");
        for name in ["KUBECACHEDIR", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(name, self.scratch.path(name));
        }
        Ok(command)
    }

    /// Runs [`Self::command`] to its end.
    pub fn run(&self, program: Program, args: &[&str], stdin: &str) -> Result<Output> {
        let mut command = self.command(program)?;
        command.args(args);
        run(command, stdin)
    }

    pub fn kubectl(&self, args: &[&str], stdin: &str) -> Result<Output> {
        self.run(Program::Kubectl, args, stdin)
    }

    /// Kills the API server, and returns once a new one serves the same data at the same address.
    pub fn restart_api_server(&self) -> Result<()> {
        let servers = self.servers()?;
        let mut server = servers.api_server.lock().unwrap();
        server.kill()?;
        *server = Server::api_server(servers.api_program, &self.scratch, self.address, servers.etcd_port.address())?;
        server.wait_until(|| self.is_ready())
    }

    /// Turns on garbage collection, namespace deletion and role aggregation, unless they are on.
    /// Install CRDs first: the collector takes half a minute to notice later ones.
    pub fn start_controller_manager(&self) -> Result<()> {
        let mut running = self.servers()?.controller_manager.lock().unwrap();
        if running.is_none() {
            let mut server = Server::controller_manager(&self.scratch, &self.kubeconfig)?;
            // The built-in role `view` is empty until the controllers run.
            let rules = ["get", "clusterrole", "view", "--output=jsonpath={.rules[*].verbs}"];
            server.wait_until(|| Ok(self.kubectl(&rules, "")?.stdout.contains("get")))?;
            *running = Some(server);
        }
        Ok(())
    }

    /// Turns on the scheduler, and the controllers that make pods. They take a few seconds to begin.
    pub fn start_workload_controllers(&self) -> Result<()> {
        self.servers()?.for_workloads.lock().unwrap().extend(Server::for_workloads(&self.scratch, &self.kubeconfig)?);
        Ok(())
    }

    /// A token of a ServiceAccount in `default` that has this ClusterRole.
    pub fn token_with_role(&self, name: &str, role: &str) -> Result<String> {
        let objects = json!({"apiVersion": "v1", "kind": "List", "items": [
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}},
            {
                "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": name},
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
                "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}],
            },
        ]});
        self.kubectl(&["apply", "--server-side", "--validate=false", "-f", "-"], &objects.to_string())?.success()?;
        Ok(self.kubectl(&["create", "token", name, "--duration=24h"], "")?.success()?.trim().to_owned())
    }

    /// Every request so far, oldest first. An entry may be logged just after its client has the answer.
    pub fn audit(&self) -> Result<Vec<AuditEntry>> {
        audit::read(&self.scratch.path(AUDIT_LOG))
    }

    /// The files of the API server's certificate and its key, for a test's own server on loopback.
    pub fn certificate_and_key(&self) -> [PathBuf; 2] {
        [credentials::CERTIFICATE, credentials::KEY].map(|name| self.scratch.path(name))
    }

    /// Opens another path to the API server.
    pub fn proxy(&self) -> Result<Proxy> {
        Proxy::start(self.address)
    }

    fn is_ready(&self) -> Result<bool> {
        let serves =
            |path| self.kubectl(&["get", "--request-timeout=5s", "--raw", path], "").map(|o| o.status.success());
        Ok(TcpStream::connect(self.address).is_ok() && serves("/readyz")? && serves("/api/v1/namespaces/default")?)
    }
}
