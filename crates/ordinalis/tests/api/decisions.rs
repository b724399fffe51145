//! Decision rules and class weights.

use approx::assert_abs_diff_eq;
use ordinalis::metrics::{Metric, Outcomes};
use ordinalis::{Dataset, ErrorKind, Learner, Model, Result, Settings};
use serde_json::{Value, json};

use crate::common::{Generated, graded, table};

fn fit(data: &Dataset, given: Value) -> Result<Model> {
    Model::fit(data, &Settings::from_json(&given.to_string())?)
}

fn positions(model: &Model, test: &Generated) -> Vec<usize> {
    model.predict(&test.table()).unwrap().positions().unwrap()
}

fn costs(cost: impl Fn(i32, i32) -> i32) -> Value {
    (0..4).map(|truth| (0..4).map(|given| cost(truth, given)).collect::<Value>()).collect()
}

/// Items whose best feature is hidden, so that the median keeps to the middle grades.
fn noisy(items: usize, seed: u64) -> Generated {
    let mut data = Generated::new(items, 3, seed);
    data.rows.iter_mut().for_each(|row| row[0] = row[2]);
    data
}

#[test]
fn costs_generalise_the_median_and_the_mode() {
    let (train, test) = (noisy(300, 0).dataset(300), noisy(500, 1));
    let decided = |rule: Value| {
        positions(&fit(&train, json!({"model": "multiclass", "decide": rule})).unwrap(), &test)
    };
    assert_ne!(decided("median".into()), decided("mode".into()));
    assert_eq!(decided(costs(|truth, given| (truth - given).abs())), decided("median".into()));
    assert_eq!(decided(costs(|truth, given| (truth != given).into())), decided("mode".into()));
    // Rows are true grades: where grading too low is dear, everything gets the top grade.
    assert_eq!(
        decided(costs(|truth, given| if given < truth { 1000 } else { given - truth })),
        [3; 500]
    );
}

#[test]
fn tuned_cut_points_raise_the_kappa_of_new_items_for_every_model_and_are_saved() {
    let (train, test) = (noisy(600, 2).dataset(600), noisy(3000, 3));
    let kappa = |model: &Model| {
        let outcomes = Outcomes::new(&test.positions, None).unwrap();
        Metric::Qwk.of(&outcomes.with_grades(&positions(model, &test)).unwrap()).unwrap()
    };
    for name in Learner::NAMES {
        let [median, tuned] = ["median", "qwk"]
            .map(|rule| fit(&train, json!({"model": name, "decide": rule})).unwrap());
        assert!(kappa(&tuned) > kappa(&median), "{name}: {} {}", kappa(&tuned), kappa(&median));
        assert_eq!(
            positions(&Model::from_json(&tuned.to_json()).unwrap(), &test),
            positions(&tuned, &test)
        );
    }
}

#[test]
fn cut_points_are_found_for_two_items() {
    let data = graded(table(&[("x", &[0.0, 1.0])]), 3, &[0, 2]);
    let model = fit(&data, json!({"model": "margin", "decide": "qwk"})).unwrap();
    assert_eq!(json!(model.summary())["cut_points"], json!([0.5, 1.5]));
}

#[test]
fn a_saved_rule_that_does_not_fit_the_scale_is_refused() {
    let model = fit(&noisy(50, 4).dataset(50), json!({"model": "margin"})).unwrap();
    for rule in [json!("qwk"), json!([[0, 1], [1, 0]])] {
        let mut saved: Value = serde_json::from_str(&model.to_json()).unwrap();
        saved["model"]["settings"]["decide"] = rule;
        assert_eq!(Model::from_json(&saved.to_string()).unwrap_err().kind(), ErrorKind::ModelFile);
    }
}

#[test]
fn class_weights_are_row_weights_by_label() {
    let data = noisy(200, 5);
    let count = |grade| data.positions.iter().filter(|&&other| other == grade).count() as f64;
    for (given, factors) in [
        (json!({"4.0": 3, "1": 0.5}), [0.5, 1.0, 1.0, 3.0]),
        (json!("balanced"), [0, 1, 2, 3].map(|grade| 50.0 / count(grade))),
    ] {
        let weights: Vec<f64> = data.positions.iter().map(|&grade| factors[grade]).collect();
        let by_row =
            fit(&data.dataset(200).with_weights(weights).unwrap(), json!({"model": "margin"}));
        let by_label = fit(&data.dataset(200), json!({"model": "margin", "class_weight": given}));
        let [by_row, by_label] = [by_row, by_label]
            .map(|model| model.unwrap().predict(&data.table()).unwrap().probabilities().unwrap());
        assert_abs_diff_eq!(by_row[..], by_label[..], epsilon = 1e-9);
    }
}

#[test]
fn faulty_rules_and_weights_are_refused_with_their_cause() {
    let mut data = noisy(50, 6);
    let votes_alone = Dataset::new(data.table()).with_votes(data.votes(50, 1.0, 0.0)).unwrap();
    let graded = data.dataset(50);
    for (data, name, value, words) in [
        (&graded, "decide", json!("mean"), "median, mode, qwk"),
        (&graded, "decide", json!([[0, 1], [1, 0]]), "4 rows of 4"),
        (
            &graded,
            "decide",
            costs(|truth, given| (truth == given).into()),
            "no wrong grade costs more",
        ),
        (&graded, "class_weight", json!({"0": 2}), "\"0\", which is not a grade"),
        (&graded, "class_weight", json!({"1": 0}), "above 0"),
        (&graded, "class_weight", json!({"1": 2, "1.0": 3}), "given once"),
        (&graded, "class_weight", json!([1, 2, 3, 4]), "a number for each label"),
        (&votes_alone, "decide", json!("qwk"), "only votes"),
        (&votes_alone, "class_weight", json!("balanced"), "only votes"),
    ] {
        let error = fit(data, json!({"model": "linear", name: value})).unwrap_err();
        assert!(error.kind() == ErrorKind::Setting && error.to_string().contains(words), "{error}");
    }
}
