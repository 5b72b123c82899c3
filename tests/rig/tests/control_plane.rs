use std::net::TcpStream;
use std::thread;

use anyhow::Result;
use gke_rig::ControlPlane;

#[test]
fn a_control_plane_enforces_audits_restarts_collects_and_cleans_up() -> Result<()> {
    // The servers must outlive the thread that started them.
    let plane = thread::spawn(ControlPlane::start).join().unwrap()?;
    let admin = |line: &str| plane.kubectl(&line.split(' ').collect::<Vec<_>>(), "")?.success();
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}";
    admin("create namespace team")?;
    plane.kubectl(&["create", "-n", "team", "-f", "-"], &format!("---\n{settings}"))?.success()?;
    admin("-n team create serviceaccount reader")?;
    admin("-n team create role reader --verb=get --resource=configmaps")?;
    admin("-n team create rolebinding reader --role=reader --serviceaccount=team:reader")?;

    let proxy = plane.proxy()?;
    let kubeconfig = plane.service_account_kubeconfig("team", "reader", Some(&proxy.url()))?;
    let kubeconfig = format!("--kubeconfig={}", kubeconfig.display());
    let reader = |verb, timeout| {
        let path = "/api/v1/namespaces/team/configmaps/settings";
        plane.kubectl(&[&kubeconfig, "--request-timeout", timeout, verb, "--raw", path], "")
    };
    assert!(reader("get", "30s")?.success()?.contains("settings"));
    assert!(reader("delete", "30s")?.stderr.contains("Forbidden"));

    proxy.cut();
    assert!(!reader("get", "1s")?.status.success());
    admin("-n team get configmap settings")?;
    proxy.restore();

    let audit = plane.audit()?;
    let requests: Vec<_> = audit
        .iter()
        .filter(|entry| entry.user == "system:serviceaccount:team:reader" && entry.resource == "configmaps")
        .map(|entry| (entry.verb.as_str(), entry.namespace.as_str(), entry.name.as_str(), entry.code))
        .collect();
    assert_eq!(requests, [("get", "team", "settings", 200), ("delete", "team", "settings", 403)]);

    plane.restart_api_server()?;
    assert!(reader("get", "30s")?.success()?.contains("settings"));

    plane.start_controller_manager()?;
    admin("delete namespace team --timeout=90s")?;

    let (address, files) = (plane.url().replace("https://", ""), plane.kubeconfig().to_owned());
    drop(plane);
    assert!(TcpStream::connect(address).is_err());
    assert!(!files.exists());
    Ok(())
}
