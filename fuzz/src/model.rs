//! Loading a model file, and then doing with the model all that the commands do.

use std::fs;

use ordinalis::{
    Adjustment, Column, Dataset, FeatureKind, Grades, Learner, LinearModel, Model, Progress, Scale,
    Settings, Table, Vote, Votes,
};
use ordinalis_report::Report;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use serde_json::{Value, json};

use crate::{Random, Target};

const ROWS: usize = 48;
const SAVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/ordinalis-cli/tests/saved");
const ENCODED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../python/tests/encoders/saved.json");

/// Settings whose models have parts that no learner's defaults give.
const VARIANTS: &[&str] = &[
    r#"{"model": "linear", "penalty": "auto", "decide": "mode"}"#,
    r#"{"model": "linear", "text": ["kind"]}"#,
    r#"{"model": "linear", "formula": "ns(x, 2) + offset(z / 9) + (1 | kind)", "link": "probit"}"#,
    r#"{"model": "linear", "formula": "log(x) + z:kind", "non_parallel": "z", "dispersion": "kind", "family": "adjacent", "penalty": 1}"#,
];

/// The model loader.
pub struct ModelTarget;

impl Target for ModelTarget {
    /// A model of every learner from each kind of evidence that it takes, and the saved ones.
    fn seeds() -> Vec<Vec<u8>> {
        let vote = |left| Vote::new(left, (left + 7) % ROWS, (left % 4) as f64, 1.0);
        let with_votes = |data: Dataset<'static>| {
            data.with_votes(Votes::new((0..ROWS).map(vote).collect()).unwrap()).unwrap()
        };
        let datasets = [graded(), with_votes(graded()), with_votes(Dataset::new(items()))];
        let defaults =
            Learner::NAMES.iter().map(|name| Settings::new(Learner::named(name).unwrap()));
        let variants = VARIANTS.iter().map(|json| Settings::from_json(json).unwrap());
        let saved = |settings: Settings| {
            let models: Vec<_> =
                datasets.iter().flat_map(|data| Model::fit(data, &settings)).collect();
            assert!(!models.is_empty(), "nothing could be fitted with {settings:?}");
            models.into_iter().map(|model| model.to_json().into_bytes())
        };
        let folders = ["format-1", "format-2"].map(|name| fs::read_dir(format!("{SAVED}/{name}")));
        let mut files = Vec::from_iter(
            folders.into_iter().flat_map(Result::unwrap).map(|file| file.unwrap().path()),
        );
        files.retain(|file| file.extension().is_some_and(|kind| kind == "json"));
        files.sort();
        files.push(ENCODED.into());
        let released = files.into_iter().map(|file| fs::read(file).unwrap());
        defaults.chain(variants).flat_map(saved).chain(released).collect()
    }

    /// Changes one value, so that the file is still JSON and its parts no longer agree.
    fn edit(input: &mut Vec<u8>, random: &mut Random) {
        if let Ok(mut document) = serde_json::from_slice::<Value>(input) {
            // The fitted learner has most of the invariants.
            let start = *["", "/model", "/model/fitted", "/model/fitted"].choose(random).unwrap();
            if let Some(part) = document.pointer_mut(start) {
                edit_below(part, random);
            }
            *input = document.to_string().into_bytes();
        }
    }

    fn check(input: &[u8]) -> bool {
        ordinalis_io::read_model(input).map(|model| use_fully(&model)).is_ok()
    }
}

pub(crate) fn graded() -> Dataset<'static> {
    let scale = Scale::new(["bad", "okay", "good"]).unwrap();
    let positions = (0..ROWS).map(|row| Some((row + row % 5 * 6) * 3 / (ROWS + 24)));
    Dataset::new(items()).with_grades(Grades::from_positions(scale, positions).unwrap()).unwrap()
}

fn items() -> Table<'static> {
    let numbers = |name, value: fn(usize) -> f64| {
        Column::numbers(name, (0..ROWS).map(value).collect::<Vec<_>>())
    };
    let gappy = |row| if row % 9 == 4 { f64::NAN } else { (row * row % 11) as f64 };
    let kind = Column::text("kind", (0..ROWS).map(|row| ["a", "b", "c"][row % 3]));
    let site = Column::text("site", (0..ROWS).map(|row| ["a", "b", "c", "d"][row / 2 % 4]));
    Table::new(vec![numbers("x", |row| 1.0 + row as f64), numbers("z", gappy), kind, site]).unwrap()
}

pub(crate) fn use_fully(model: &Model) {
    let summary = model.summary();
    assert!(!summary.to_string().is_empty() && serde_json::to_string(&summary).is_ok());
    // An edited encoder's name might be looked up on the network.
    if model.has_encoder() {
        return;
    }
    let column = |(name, kind): (&str, FeatureKind)| match kind {
        FeatureKind::Number => Column::numbers(name, vec![1.0, 30.0, -1e6, f64::NAN]),
        _ => Column::text(name, ["a", "red", "site 1", ""]),
    };
    let items = Table::new(model.columns().map(column).collect());
    if let (Some(linear), Ok(items)) = (model.linear(), &items) {
        use_linear(&linear, items);
    }
    let Ok((predictions, items)) = items.and_then(|items| Ok((model.predict(&items)?, items)))
    else {
        return;
    };
    let (rows, progress) = (items.rows(), &Progress::default());
    drop((predictions.ranges(0.8), predictions.means(), predictions.quantiles(&[0.1])));
    drop((model.contributions(&items, progress), model.predict_votes(&items, &items, progress)));
    drop(Report::of_model(model, &Dataset::new(items), None, progress));
    assert_eq!(predictions.ranks().len(), rows);
    if let Some(scale) = model.scale() {
        assert_eq!(predictions.labels().unwrap().len(), rows);
        assert_eq!(predictions.probabilities().unwrap().len(), rows * scale.labels().len());
    }
}

fn use_linear(linear: &LinearModel, items: &Table) {
    assert_eq!(linear.terms().len(), linear.coefficients().len());
    drop((linear.covariance(), linear.brant_test(), linear.probability_intervals(items)));
    let (mut tables, over) =
        (vec![Ok(linear.coefficient_table()), linear.group_effects()], Dataset::new(items.clone()));
    for column in items.columns().iter().map(Column::name) {
        tables.push(linear.marginal_means(column, None));
        tables.push(linear.contrasts(column, None, Adjustment::Holm));
        tables.push(linear.risk_differences(column, None, Adjustment::None, Some(&over)));
    }
    tables.iter().flatten().for_each(|table| drop((table.to_string(), table.to_latex())));
}

fn edit_below(value: &mut Value, random: &mut Random) {
    let child = match value {
        Value::Array(items) if random.random_bool(0.7) => items.iter_mut().choose(random),
        Value::Object(fields) if random.random_bool(0.95) => fields.values_mut().choose(random),
        _ => None,
    };
    if let Some(child) = child {
        return edit_below(child, random);
    }
    let extremes = json!([
        0,
        1,
        2,
        -1,
        255,
        65_535,
        i32::MAX,
        u32::MAX,
        1_u64 << 40,
        u64::MAX,
        1e-308,
        1e38,
        1e308,
        -1e308,
        null,
        true,
        "",
        [],
        {}
    ]);
    match (random.random_range(0..4), &mut *value) {
        (0, Value::Array(items)) => items.truncate(random.random_range(0..=items.len())),
        (1, Value::Array(items)) => items.extend(items.last().cloned()),
        (2, Value::Array(items)) => items.reverse(),
        (0, Value::String(text)) => drop(text.pop()),
        (0 | 1, Value::Number(number)) if number.is_i64() => {
            *value = number.as_i64().unwrap().wrapping_add(random.random_range(-3..=3)).into();
        }
        _ => value.clone_from(extremes.as_array().unwrap().choose(random).unwrap()),
    }
}
