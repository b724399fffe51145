//! Models that releases saved. Their files in `tests/saved` never change.

use std::fs;
use std::path::PathBuf;

use ordinalis::{Learner, Model};
use serde_json::{Value, json};

use crate::folder::{Folder, column, in_repository};

fn saved(name: &str) -> PathBuf {
    in_repository("crates/ordinalis-cli/tests/saved").join(name)
}

fn models() -> Vec<PathBuf> {
    let folders = ["format-1", "format-2"].map(|name| fs::read_dir(saved(name)).unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|kind| kind == "json")).collect()
}

#[test]
fn every_learner_has_a_saved_model() {
    let learner = |file| ordinalis_io::load_model(file).unwrap().settings().learner.name();
    let models = models();
    let found: Vec<_> = models.iter().map(PathBuf::as_path).map(learner).collect();
    assert!(Learner::NAMES.iter().all(|name| found.contains(name)), "{found:?}");
}

/// A fit may do without a part that the generator meant it to have.
#[test]
fn every_optional_part_is_in_a_saved_model() {
    let parts = [
        ("auto-by-cut", "/fitted/auto/blend/by_cut"),
        ("auto-text-and-numbers", "/fitted/auto/blend/reductions"),
        ("auto-vectors", "/features/1/vectors"),
        ("boost-judge", "/judges"),
        ("linear-controls", "/controls"),
        ("linear-crossed", "/fitted/linear/dense/random/blocks/1"),
        ("linear-judge", "/judges"),
        ("linear-missing-codes", "/features/1/missing_codes"),
        ("linear-ranges", "/conformal"),
        ("linear-rankings", "/trained_on/rankings"),
    ];
    for (name, part) in parts {
        let text = fs::read_to_string(saved(&format!("format-2/{name}.json"))).unwrap();
        let document: Value = serde_json::from_str(&text).unwrap();
        assert!(document["model"].pointer(part).is_some(), "{name} has no {part}");
    }
}

#[test]
fn saved_models_open_whole() {
    for file in models() {
        let text = fs::read_to_string(&file).unwrap();
        let again = Model::from_json(&text).unwrap().to_json();
        let [mut before, after] =
            [text, again].map(|json| serde_json::from_str::<Value>(&json).unwrap());
        for linear in ["/model/fitted/linear", "/model/fitted/auto/alone/fitted/linear"] {
            let parts = before.pointer_mut(linear).and_then(Value::as_object_mut);
            if let Some(wide) = parts.and_then(|parts| parts.remove("wide")) {
                assert_migrated(&wide, &after.pointer(linear).unwrap()["dense"]);
            }
            let dense =
                before.pointer_mut(&format!("{linear}/dense")).and_then(Value::as_object_mut);
            if let Some(groups) =
                dense.and_then(|parts| parts.remove("groups")).filter(|one| !one.is_null())
            {
                assert_block_of(
                    &groups,
                    &after.pointer(linear).unwrap()["dense"]["random"]["blocks"][0],
                );
            }
        }

        assert!(holds(&after["model"], &before["model"]), "{file:?} lost something");
    }
}

/// Version 1's model of text keeps every weight as a linear model. Its thresholds move with the
/// centring of the scores, which the predictions check.
fn assert_migrated(wide: &Value, linear: &Value) {
    let numbers = |list: &Value| -> Vec<f32> {
        list.as_array().unwrap().iter().map(|one| one.as_f64().unwrap() as f32).collect()
    };
    let mut weights = numbers(&linear["point"]);
    weights.drain(..numbers(&wide["cumulative"]["thresholds"]).len());
    weights.extend(
        linear["sparse"].as_array().unwrap().iter().flat_map(|one| numbers(&one["weights"])),
    );
    let saved: Vec<f32> = wide["weights"].as_array().unwrap().iter().flat_map(numbers).collect();
    assert_eq!(weights, saved);
    assert!(["votes", "ending"].iter().all(|part| holds(&linear[part], &wide[part])));
}

/// A lone random intercept keeps each group's effect and variance as a block of random effects.
fn assert_block_of(groups: &Value, block: &Value) {
    let saved: Vec<[f64; 2]> = serde_json::from_value(groups["effects"].clone()).unwrap();
    let (effects, variances): (Vec<_>, Vec<_>) =
        saved.iter().map(|&[effect, error]| (effect, error * error)).unzip();
    assert_eq!(block["features"], json!([groups["feature"]]));
    assert_eq!(block["posterior"], json!({ "effects": effects, "covariances": variances }));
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
    for file in models() {
        // The first format's items lie beside its folder.
        let items = Some(file.with_file_name("new.csv")).filter(|own| own.exists());
        fs::copy(items.unwrap_or_else(|| saved("new.csv")), folder.path("new.csv")).unwrap();
        fs::copy(&file, folder.path("model.json")).unwrap();
        folder.succeeds("summary model.json");
        let before = fs::read_to_string(file.with_extension("csv")).unwrap();
        let names = before.lines().next().unwrap().split(',');
        let option = |name| match name {
            "grade_low" => " --coverage 0.8",
            "score_base" => " --explain",
            "quantile_0.1" => " --quantiles 0.1",
            "low_bad" => " --intervals",
            _ => "",
        };
        let options: String = names.clone().map(option).collect();
        let now = folder.succeeds(&format!("predict model.json new.csv{options}")).out;
        for name in names {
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
