//! The compiled header, the metadata and the full model agree at every launch.

use crate::support::*;
use devmap::{Frontend, rules};
use devmap_judge::ModelChoice;
use devmap_model::{Device, LaunchFeatures};
use devmap_trainer::Seed;
use rand::RngExt;
use std::fs::{self, File};
use std::process::Command;

const ASKER: &str = r#"
#include <inttypes.h>
#include <stdio.h>
#include "rules.h"
int main(void) {
  char name[64];
  uint64_t transfer, wgsize;
  while (scanf("%63s %" SCNu64 " %" SCNu64, name, &transfer, &wgsize) == 3)
    printf("%d", devmap_use_gpu(name, transfer, wgsize));
  return 0;
}
"#;

#[test]
fn header_metadata_and_model_agree() {
    let scene = tempfile::tempdir().unwrap();
    let path = |name: &str| scene.path().join(name);
    invented_table(scene.path());
    exits(&mut devmap(scene.path(), "train data.csv -o stacked --recipe paper"), 0);
    let kernels = ["blur", "matmul", "reduce", "saxpy", "spmv"];
    let sources = kernels.map(|name| {
        fs::read_to_string(repository(&format!("examples/kernels/{name}.cl"))).unwrap()
    });
    fs::write(path("all.cl"), sources.concat()).unwrap();
    fs::write(path("ask.c"), ASKER).unwrap();

    let mut random = Seed(5).stream();
    for (flag, name) in [
        ("platform", "amd-tahiti"),
        ("platform", "nvidia-gtx970"),
        ("model", path("stacked").to_str().unwrap()),
    ] {
        exits(devmap(scene.path(), &format!("annotate all.cl -o all.bc --{flag}")).arg(name), 0);
        exits(devmap(scene.path(), &format!("header all.cl -o rules.h --{flag}")).arg(name), 0);
        let strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"];
        exits(Command::new("cc").current_dir(&scene).args(strict).args(["ask.c", "-o", "ask"]), 0);

        let model = ModelChoice::named(name).load().unwrap();
        let summaries = Frontend::default().with_module(&path("all.bc"), |loaded| {
            devmap_judge::summarise(loaded.module(), model.manifest.tokeniser)
        });
        let (mut questions, mut expected) = (String::new(), String::new());
        for ((kernel, summary), stored) in
            summaries.unwrap().into_iter().zip(rules::read(&path("all.bc")).unwrap())
        {
            let assessment = model.assess(&summary.unwrap()).unwrap();
            let surface = assessment.surface();
            let [transfers, wgsizes] = [&surface.transfers, &surface.wgsizes].map(|starts| {
                let near = starts.iter().flat_map(|&at| [at.saturating_sub(1), at, at + 1]);
                let anywhere = (0..8).map(|_| random.random::<u64>() >> random.random_range(0..64));
                near.chain(anywhere).chain([u64::MAX]).collect::<Vec<_>>()
            });
            for launch in transfers.iter().flat_map(|&transfer| {
                wgsizes.iter().map(move |&wgsize| LaunchFeatures { transfer, wgsize })
            }) {
                // reduce requires a size, which leaves the driver no choice.
                let is_required = kernel == "reduce" && launch.wgsize == 0;
                let meant =
                    if is_required { LaunchFeatures { wgsize: 128, ..launch } } else { launch };
                let device = Device::choose(surface.at(meant));
                if random.random_ratio(1, 50) {
                    assert_eq!(assessment.probability(meant), surface.at(meant));
                }
                assert_eq!(stored.rule.device_at(launch), device, "{kernel} at {launch:?}");
                questions += &format!("{kernel} {} {}\n", launch.transfer, launch.wgsize);
                expected.push(if device == Device::Gpu { '1' } else { '0' });
            }
        }
        fs::write(path("questions"), questions).unwrap();
        let (answers, _) =
            exits(Command::new(path("ask")).stdin(File::open(path("questions")).unwrap()), 0);
        assert!(answers == expected && expected.contains('0') && expected.contains('1'), "{name}");
    }
}

#[test]
fn a_tuned_rule_switches_once_however_its_table_wavers() {
    let scene = tempfile::tempdir().unwrap();
    invented_table(scene.path());
    let mut table = "file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu\n".to_owned();
    for (octave, wgsize) in
        (8..32).flat_map(|octave| [0, 2, 8, 32, 128, 512].map(|size| (octave, size)))
    {
        let gpu_wins = (octave / 3 + u64::checked_ilog2(wgsize).unwrap_or(0) / 2) % 2 == 0;
        let runtime_cpu = if gpu_wins { 4 } else { 1 };
        table += &format!("saxpy.bc,saxpy,{},{wgsize},{runtime_cpu},2\n", 1u64 << octave);
    }
    fs::write(scene.path().join("data.csv"), table).unwrap();
    exits(&mut devmap(scene.path(), "train data.csv -o model"), 0);
    let switches = || -> Vec<usize> {
        let report = json(&mut devmap(scene.path(), "predict saxpy.bc --model model --json"));
        let bands = report["kernels"][0]["rule"].as_array().unwrap().iter();
        bands.map(|band| band["switches"].as_array().unwrap().len()).collect()
    };
    assert!(switches().len() <= 4 && switches().iter().max() == Some(&1), "{:?}", switches());

    // A stored model, whose stage has the older name, keeps every switch.
    let ensemble = scene.path().join("model/ensemble.json");
    fs::write(&ensemble, fs::read_to_string(&ensemble).unwrap().replace("one-switch", "boosting"))
        .unwrap();
    assert!(switches().len() > 4 && switches().iter().max() > Some(&4), "{:?}", switches());
}
