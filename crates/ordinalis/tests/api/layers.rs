//! The core's folders import one way.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may use only those before it.
const LAYERS: [&str; 17] = [
    "base",
    "num",
    "data",
    "features",
    "evidence",
    "remote",
    "solve",
    "predict",
    "metrics",
    "resample",
    "learn",
    "model",
    "crowd",
    "eval",
    "diagnosis",
    "objective",
    "cluster",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn folders_import_only_from_those_before_them() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rank = |name: &str| LAYERS.iter().position(|&layer| layer == name);
    for file in sources(&root).into_iter().filter(|file| !file.ends_with("lib.rs")) {
        let folder = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let own =
            rank(folder.trim_end_matches(".rs")).unwrap_or_else(|| panic!("{folder} has no layer"));
        let text = fs::read_to_string(&file).unwrap();
        // A unit test may check one layer against a later one.
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
            for path in line.split("crate::").skip(1) {
                let used = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(rank(used).is_some_and(|used| used <= own), "{file:?} has {line}");
            }
            let is_top = file.parent() == Some(&root) || file == root.join(folder).join("mod.rs");
            assert!(
                !(line.contains("super::super") || is_top && line.contains("super::")),
                "{file:?} has {line}"
            );
        }
    }
}

#[test]
fn the_learners_folder_holds_a_folder_for_each_learner_and_nothing_else() {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/learn")).unwrap();
    for name in entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        assert!(
            name == "mod.rs" || ordinalis::Learner::NAMES.contains(&&*name.replace('_', "-")),
            "{name}"
        );
    }
}
