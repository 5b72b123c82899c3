//! The manifests that we show name versions that GKE offers.

use std::{fs, path::Path};

use gke_emulator::{Config, Emulator};

use super::command;
use crate::harness::RUNTIME;

#[test]
fn the_readme_and_every_example_can_be_created_from_what_gke_offered_in_october_2026() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let readme = fs::read_to_string(root.join("README.md")).unwrap();
    let in_readme = readme.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned());
    let files = fs::read_dir(root.join("examples")).unwrap().map(|file| file.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "yaml"));
    let files =
        files.chain([root.join("examples/gitops/clusters/prod.yaml")]).map(|it| fs::read_to_string(it).unwrap());
    let manifests: Vec<_> = in_readme.chain(files).filter(|text| text.contains("kind: GkeCluster")).collect();
    assert!(manifests.len() > 10);

    let emulator = RUNTIME.block_on(Emulator::start(Config::default())).unwrap();
    for manifest in manifests {
        let plan =
            gke_rig::run(command(emulator.url(), &["plan", "-f", "-"]), &manifest.replace("  adopt: true\n", ""))
                .unwrap();
        let creates = plan.status.code() == Some(2) && plan.stdout.contains("create the cluster at");
        assert!(creates && !plan.stdout.to_lowercase().contains("warning"), "{manifest}{}{}", plan.stdout, plan.stderr);
    }
}
