//! Nothing that a release offered, as listed in `tests/released`, is gone.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{Scene, eventually, family};

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The lines of a released list that `current` lacks.
fn gone(list: &str, current: &BTreeSet<String>) -> Vec<String> {
    let released = read(&format!("tests/released/v1alpha1/{list}"));
    released.lines().filter(|line| !current.contains(*line)).map(str::to_owned).collect()
}

/// Each field with its type, and with each value of its enum.
fn add_fields(schema: &Value, path: &str, fields: &mut BTreeSet<String>) {
    fields.insert(format!("{path} {}", schema["type"].as_str().unwrap_or("any")));
    fields
        .extend(schema["enum"].as_array().into_iter().flatten().map(|it| format!("{path} ={}", it.as_str().unwrap())));
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        add_fields(field, &format!("{path}.{name}"), fields);
    }
    for (key, suffix) in [("items", "[]"), ("additionalProperties", "{}")] {
        if schema[key].is_object() {
            add_fields(&schema[key], &format!("{path}{suffix}"), fields);
        }
    }
}

#[test]
fn no_crd_field_or_value_is_gone() {
    let mut fields = BTreeSet::new();
    for file in ["crds/gkeclusters.yaml", "crds/gkenodepools.yaml"] {
        let crd = serde_saphyr::from_str::<Value>(&read(file)).unwrap()["spec"].take();
        let version = crd["versions"].as_array().unwrap().iter().find(|it| it["name"] == "v1alpha1").unwrap();
        add_fields(&version["schema"]["openAPIV3Schema"], crd["names"]["kind"].as_str().unwrap(), &mut fields);
    }
    assert_eq!(gone("fields.txt", &fields), [""; 0]);
}

#[test]
fn no_flag_or_environment_variable_is_gone() {
    let mut flags = BTreeSet::new();
    for name in ["run", "crds", "plan", "export", "status"] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gke-operator"));
        let help = String::from_utf8(command.env_clear().args([name, "--help"]).output().unwrap().stdout).unwrap();
        // A flag counts where it is defined, not where another flag's help mentions it.
        let defined = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let names = defined
            .flat_map(|line| line.split([' ', ',']).filter(|it| !it.is_empty()).take_while(|it| it.starts_with('-')));
        let variables = help.split("[env: ").skip(1).filter_map(|rest| rest.split('=').next());
        flags.extend(names.chain(variables).map(|word| format!("{name} {word}")));
    }
    assert_eq!(gone("flags.txt", &flags), [""; 0]);
}

#[test]
fn every_metric_keeps_exactly_its_labels() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    let shape = |sample: &str| {
        let series = sample.rsplit_once(' ').unwrap().0.trim_end_matches('}');
        let (name, labels) = series.split_once('{').unwrap_or((series, ""));
        let labels: Vec<_> = labels.split(',').filter_map(|label| label.split('=').next()).collect();
        format!("{name} {}", labels.join(",")).trim_end().to_owned()
    };
    let scrape = || operator.fetch("/metrics").1.lines().filter(|line| !line.starts_with('#')).map(shape).collect();
    eventually(|| gone("metrics.txt", &scrape()), Vec::is_empty);
}

#[test]
fn the_api_server_keeps_all_of_each_stored_object_and_status() {
    #[derive(Deserialize)]
    struct Stored {
        objects: Vec<Value>,
    }
    let names = "mid-upgrade replaced vanished soaking terminating verifying harmed halted held gated with-history";
    for name in names.split(' ') {
        let scene = Scene::new();
        let stored: Stored = serde_saphyr::from_str(&read(&format!("tests/released/v1alpha1/{name}.yaml"))).unwrap();
        for object in stored.objects {
            let (kind, name) = (object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap());
            let metadata = json!({"name": name});
            scene.apply(&[
                json!({"apiVersion": object["apiVersion"], "kind": kind, "metadata": metadata, "spec": object["spec"]}),
            ]);
            scene.replace_status(kind, name, &object["status"]);
            let kept = scene.get(kind, name);
            assert_eq!((&kept["spec"], &kept["status"]), (&object["spec"], &object["status"]));
        }
    }
}
