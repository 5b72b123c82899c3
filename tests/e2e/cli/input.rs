//! Manifests as people save them.

use std::{fs, os::unix::fs::symlink, path::PathBuf};

use serde_json::{Value, json};

use super::{emulator, exiting, refusal, run};

const CLUSTER: &str = r#"apiVersion: gke-operator.dev/v1alpha1
kind: GkeCluster
metadata:
  name: prod
spec:
  project: acme
  location: us-east4
  version: "1.33"
  description: Café
  rollout:
    approval: Manual
"#;

const POOL: &str = "apiVersion: gke-operator.dev/v1alpha1
kind: GkeNodePool
metadata:
  name: general
spec:
  clusterRef:
    name: prod
  nodeCount: 2
  config:
    labels:
      example.com/team: a
    taints:
      - key: dedicated
        effect: NO_SCHEDULE
";

/// A new folder with these files.
fn folder(name: &str, files: &[(&str, &[u8])]) -> String {
    let root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&root);
    for (path, content) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), content).unwrap();
    }
    root.to_str().unwrap().to_owned()
}

#[test]
fn every_way_to_save_the_manifests_gives_the_same_plan() {
    let emulator = emulator(&[]);
    let plain = format!("{CLUSTER}---\n{POOL}");
    let expected = exiting(2, run(&emulator, &["plan", "-f", "-"], &plain));
    assert!(expected.contains("nodePools[general].initialNodeCount: 2") && expected.contains("description: Café"));

    let [cluster, pool] = [CLUSTER, POOL].map(|text| serde_saphyr::from_str::<Value>(text).unwrap());
    let mut saved = cluster.clone();
    saved["status"] = json!({"conditions": "anything"});
    saved["metadata"] =
        json!({"name": "prod", "namespace": "default", "uid": "1", "deletionTimestamp": "2020-01-01T00:00:00Z"});
    let anchored = format!(
        "kind: List\nitems:\n- {{kind: ConfigMap, data: &home {{project: acme, location: us-east4}}, x: &name prod}}\n\
         - {{apiVersion: gke-operator.dev/v1alpha1, kind: GkeCluster, metadata: {{name: *name}},\n   \
         spec: {{<<: *home, version: '1.33', description: Café}}}}\n- {pool}\n"
    );
    for variant in [
        plain.replace('\n', "\r\n"),
        format!("\u{feff}{plain}"),
        plain.trim_end().to_owned(),
        format!("# Ours.\n---\n---\n{}...\n---\n# Nothing.\n---\n{POOL}---\n", CLUSTER.replace('\n', " # why\n")),
        format!(
            "apiVersion: v1\nkind: Secret\ndata: {{1: .inf}}\n---\n- op: add\n---\ntext\n---\n{POOL}---\n{CLUSTER}"
        ),
        plain.replace("  nodeCount: 2\n", "  nodeCount: 2\n  version:\n  autoscaling: null\n"),
        anchored,
        format!("{:#}", json!({"apiVersion": "v1", "kind": "List", "items": [saved, pool]})).replace("  ", "\t"),
        json!([cluster, pool]).to_string(),
    ] {
        assert_eq!(exiting(2, run(&emulator, &["plan", "-f", "-"], &variant)), expected, "{variant}");
    }

    let utf16: Vec<_> = format!("\u{feff}{CLUSTER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pool = pool.to_string();
    let files = [("c.YML", &*utf16), ("a/b/pool.json", pool.as_bytes()), ("README.md", b"`{"), (".git/x.yaml", b"`{")];
    let root = folder("saved", &files);
    let (file, inner) = (format!("{root}/c.YML"), format!("{root}/a"));
    for paths in [&[&*root][..], &[&*file, &*inner], &[&*root, "-f", &*file]] {
        assert_eq!(exiting(2, run(&emulator, &[&["plan", "-f"], paths].concat(), "")), expected, "{paths:?}");
    }
}

#[test]
fn a_mistake_is_refused_with_its_file_and_line_before_any_call() {
    let emulator = emulator(&[]);
    let plain = format!("# Ours.\n---\n---\n{CLUSTER}---\n{POOL}");
    for (right, wrong, expected) in [
        ("\"1.33\"", "1.30", "11: spec.version: must be a string (put it in quotes)"),
        ("\"1.33\"", "newest", "11: spec.version: "),
        ("description", "descripton", "12: spec.descripton: unknown field; did you mean description?"),
        ("approval", "aproval", "14: spec.rollout.aproval: unknown field; did you mean approval?"),
        (
            "Manual",
            "manual",
            "14: spec.rollout.approval: unknown variant `manual`, expected one of `Automatic`, `Manual`, `Always`",
        ),
        ("  project: acme\n", "", "8: spec: missing field `project`"),
        ("spec:\n  project", "sepc:\n  project", "8: sepc: unknown field; did you mean spec?"),
        ("  name: general", "  name: general\n  annotation: {}", "20: metadata.annotation: unknown field; did you"),
        ("  name: general", "  name: 1st", "19: metadata.name: the name in GKE"),
        ("    name: prod", "    name: prod\n    namespace: x", "23: spec.clusterRef.namespace: unknown field"),
        ("    name: prod", "    name: gone", "22: spec.clusterRef.name: GkeCluster default/gone is not in the input"),
        ("nodeCount: 2", "nodeCount: two", "23: spec.nodeCount: invalid type: string \"two\", expected a whole number"),
        ("team: a", "team: true", "26: spec.config.labels.example.com/team: must be a string (put it in quotes)"),
        ("effect", "efect", "29: spec.config.taints[0].efect: unknown field; did you mean effect?"),
        ("kind: GkeNodePool", "kind: GkeNodepool", "17: kind: must be GkeCluster or GkeNodePool"),
        ("v1alpha1\nkind: GkeC", "v1\nkind: GkeC", "4: apiVersion: must be gke-operator.dev/v1alpha1"),
        ("location", "project", "10: duplicate mapping key"),
    ] {
        let root = folder("mistaken", &[("prod.yaml", plain.replace(right, wrong).replace('\n', "\r\n").as_bytes())]);
        let message = refusal(run(&emulator, &["plan", "-f", &root], ""));
        assert!(message.starts_with(&format!("error: {root}/prod.yaml:{expected}")), "{wrong}: {message}");
    }

    let refused = |input: &str| refusal(run(&emulator, &["plan", "-f", "-"], input));
    assert_eq!(
        refused(&format!("{CLUSTER}---\n{CLUSTER}")),
        "error: <stdin>:16: metadata.name: GkeCluster default/prod is also declared at <stdin>:4"
    );
    assert!(
        refused(&format!("{CLUSTER}---\n{POOL}---\n{POOL}")).contains("GkeNodePool default/general is also declared")
    );
    let alias = CLUSTER.replace("name: prod\nspec:", "name: other\nspec:\n  name: prod");
    assert!(refused(&format!("{CLUSTER}---\n{alias}")).contains("the cluster acme/us-east4/prod is also declared"));
    let list = format!("kind: List\nitems:\n- kind: Other\n- {}", CLUSTER.replace("Manual", "1").replace('\n', "\n  "));
    assert!(refused(&list).starts_with("error: <stdin>:14: spec.rollout.approval: "), "{}", refused(&list));
    assert_eq!(refused("kind: Other"), "error: the input holds no GkeCluster");
    assert!(
        refusal(run(&emulator, &["plan", "-f", "no-such.yaml"], "")).starts_with("error: cannot read no-such.yaml")
    );
    let latin = folder("latin", &[("a.yaml", b"description: Caf\xe9")]);
    assert!(refusal(run(&emulator, &["plan", "-f", &latin], "")).contains("a.yaml: the text is not UTF-8"));
    assert!(emulator.gke().calls().is_empty());
}

#[test]
fn input_past_a_limit_is_refused() {
    let emulator = emulator(&[]);
    let refused = |input: &str| refusal(run(&emulator, &["plan", "-f", "-"], input));
    assert_eq!(refused(&"#".repeat((16 << 20) + 1)), "error: <stdin>: the input is over the limit of 16 MiB");

    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let laughs = format!("a0: &a0 [ha]\n{}", (1..20).map(level).collect::<String>());
    let echoes = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(10_000));
    for bomb in [laughs, echoes, format!("{}{}", "[".repeat(100), "]".repeat(100))] {
        assert!(refused(&bomb).contains("too large or too complex"), "{}", refused(&bomb));
    }
}

#[test]
fn links_that_lead_nowhere_are_passed_over_and_linked_folders_are_read_once() {
    let root = folder("links", &[("0/cluster.yaml", CLUSTER.as_bytes())]);
    symlink("nowhere", format!("{root}/0/.#cluster.yaml")).unwrap();
    symlink("nowhere", format!("{root}/0/result")).unwrap();
    // There are 2 to the 30 ways from the last folder to the first.
    for level in 1..=30 {
        fs::create_dir(format!("{root}/{level}")).unwrap();
        for name in ["left", "right"] {
            symlink(format!("../{}", level - 1), format!("{root}/{level}/{name}")).unwrap();
        }
    }
    let emulator = emulator(&[]);
    let plan = |path: &str| exiting(2, run(&emulator, &["plan", "-f", &format!("{root}/{path}")], ""));
    assert_eq!(plan("30"), plan("0/cluster.yaml"));
}

#[test]
fn a_byte_order_mark_may_follow_a_separator_and_a_quoted_number_is_named_as_such() {
    let emulator = emulator(&[]);
    let plan = |input: String| run(&emulator, &["plan", "-f", "-"], &input);
    let clean = exiting(2, plan(format!("{CLUSTER}---\n{POOL}")));
    assert_eq!(exiting(2, plan(format!("\u{feff}{CLUSTER}---\r\n\u{feff}{POOL}"))), clean);

    let error = refusal(plan(format!("{CLUSTER}---\n{POOL}    diskSizeGb: \"16\"\n")));
    assert!(error.ends_with(r#"must be a 32-bit whole number, not the text "16" (remove the quotes)"#), "{error}");
}
