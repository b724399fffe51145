//! Models that releases saved. Their files in `tests/saved` never change.

use std::fs;
use std::path::PathBuf;

use ordinalis::{Learner, Model};
use serde_json::Value;

use crate::folder::{Folder, column, in_repository};

fn saved(name: &str) -> PathBuf {
    in_repository("crates/ordinalis-cli/tests/saved").join(name)
}

fn models() -> Vec<PathBuf> {
    let files = fs::read_dir(saved("format-1")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|kind| kind == "json")).collect()
}

#[test]
fn every_learner_has_a_saved_model() {
    let learner = |file| ordinalis_io::load_model(file).unwrap().settings().learner.name();
    let models = models();
    let found: Vec<_> = models.iter().map(PathBuf::as_path).map(learner).collect();
    assert!(Learner::NAMES.iter().all(|name| found.contains(name)), "{found:?}");
}

#[test]
fn saved_models_open_whole() {
    for file in models() {
        let text = fs::read_to_string(&file).unwrap();
        let again = Model::from_json(&text).unwrap().to_json();
        let [before, after] =
            [text, again].map(|json| serde_json::from_str::<Value>(&json).unwrap());
        assert!(holds(&after["model"], &before["model"]), "{file:?} lost something");
    }
}

/// Whether `whole` has all that `part` has.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(part)) => {
            part.iter().all(|(key, value)| holds(&whole[key], value))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len()
                && whole.iter().zip(part).all(|(whole, part)| holds(whole, part))
        }
        _ => whole == part,
    }
}

#[test]
fn saved_models_predict_as_they_did() {
    let folder = Folder::with(&[]);
    fs::copy(saved("new.csv"), folder.path("new.csv")).unwrap();
    for file in models() {
        fs::copy(&file, folder.path("model.json")).unwrap();
        folder.succeeds("summary model.json");
        let now = folder.succeeds("predict model.json new.csv").out;
        let before = fs::read_to_string(file.with_extension("csv")).unwrap();
        for name in before.lines().next().unwrap().split(',') {
            let (before, now) = (column(&before, name), column(&now, name));
            assert_eq!(before.len(), now.len());
            for (before, now) in before.iter().zip(&now) {
                let gap = before
                    .parse::<f64>()
                    .and_then(|before| Ok((before - now.parse::<f64>()?).abs()));
                assert!(
                    gap.map_or(before == now, |gap| gap < 1e-5),
                    "{file:?}, {name}: {before} became {now}"
                );
            }
        }
    }
}
