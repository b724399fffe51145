//! The margin losses, Frank-Hall and the two baselines against their definitions.

use approx::assert_abs_diff_eq;
use ordinalis::{Column, Dataset, Grades, Model, Settings, Table};
use serde_json::{Value, json};

use crate::common::{Generated, graded, scale, settings, table};

fn fit(data: &Dataset, given: Value) -> (Model, Value) {
    let model = Model::fit(data, &settings(&given.to_string())).unwrap();
    assert!(model.notices().iter().all(|notice| !notice.warning), "{given}: {:?}", model.notices());
    let summary = json!(model.summary());
    (model, summary)
}

fn estimates(summary: &Value, part: &str) -> Vec<f64> {
    summary[part].as_array().unwrap().iter().map(|row| row["estimate"].as_f64().unwrap()).collect()
}

fn variance(data: &Generated, column: usize) -> f64 {
    let mean = |of: &dyn Fn(f64) -> f64| {
        data.rows.iter().map(|row| of(row[column])).sum::<f64>() / data.rows.len() as f64
    };
    mean(&|x| x * x) - mean(&|x| x).powi(2)
}

/// Four grades of which the second is so rare that its two thresholds would cross if they could.
fn with_a_rare_grade() -> Generated {
    let mut data = Generated::new(300, 2, 11);
    let common = data.positions.iter_mut().filter(|position| **position == 1).skip(3);
    common.for_each(|position| *position = 0);
    data
}

/// The margin objective at three thresholds and two coefficients.
fn margin_objective(data: &Generated, loss: &str, surrogate: &str, point: &[f64]) -> f64 {
    let cost = |z: f64| if surrogate == "hinge" { (1.0 - z).max(0.0) } else { (-z).exp().ln_1p() };
    let mut total: f64 = (0..2).map(|x| 3.0 * variance(data, x) * point[3 + x].powi(2) / 2.0).sum();
    for (row, &grade) in data.rows.iter().zip(&data.positions) {
        let score = row[0] * point[3] + row[1] * point[4];
        for cut in (0..3).filter(|&cut| loss == "all-threshold" || cut == grade || cut + 1 == grade)
        {
            total += cost(if cut < grade { score - point[cut] } else { point[cut] - score });
        }
    }
    total
}

#[test]
fn no_step_that_keeps_the_thresholds_in_order_lowers_a_margin_loss() {
    for (data, rare) in [(Generated::new(300, 2, 10), false), (with_a_rare_grade(), true)] {
        for loss in ["all-threshold", "immediate-threshold"] {
            for (surrogate, slack) in [("logistic", 1e-9), ("hinge", 3e-3)] {
                let given =
                    json!({"model": "margin", "loss": loss, "surrogate": surrogate, "penalty": 3});
                let (model, summary) = fit(&data.dataset(300), given);
                let point =
                    [estimates(&summary, "thresholds"), estimates(&summary, "coefficients")]
                        .concat();
                assert!(point[..3].is_sorted());
                if surrogate == "logistic" {
                    assert_eq!(point[0] == point[1], rare && loss == "immediate-threshold");
                }
                let least = margin_objective(&data, loss, surrogate, &point);
                for (direction, size) in (0..243).flat_map(|all| [(all, 0.002), (all, 0.05)]) {
                    let step = |at: u32| size * f64::from(direction / 3i32.pow(at) % 3 - 1);
                    let moved: Vec<f64> =
                        point.iter().zip(0..).map(|(x, at)| x + step(at)).collect();
                    let value = margin_objective(&data, loss, surrogate, &moved);
                    assert!(
                        !moved[..3].is_sorted() || value > least - slack,
                        "{loss} {surrogate}: {value} {least}"
                    );
                }
                let predictions = model.predict(&data.table()).unwrap();
                for ((row, score), grade) in
                    data.rows.iter().zip(predictions.scores()).zip(predictions.positions().unwrap())
                {
                    assert_abs_diff_eq!(
                        *score,
                        row[0] * point[3] + row[1] * point[4],
                        epsilon = 1e-9
                    );
                    assert_eq!(
                        grade,
                        point[..3].iter().filter(|&threshold| threshold < score).count()
                    );
                }
            }
        }
    }
}

#[test]
fn frank_hall_is_its_binary_models_on_the_items_that_lie_on_one_side() {
    let data = Generated::new(200, 2, 12);
    let label = |item: usize| {
        if item < 30 { "2..3".to_owned() } else { (data.positions[item] + 1).to_string() }
    };
    let labels = Table::new(vec![Column::text("grade", (0..200).map(label))]).unwrap();
    let grades = Grades::from_column(&labels, "grade", Some(scale(5))).unwrap();
    let train = Dataset::new(data.table()).with_grades(grades).unwrap();
    let (model, _) = fit(&train, json!({"model": "frank-hall", "estimator": "linear"}));
    let middle = table(&[("x0", &[0.1]), ("x1", &[0.0])]);
    let chances = |model: &Model| model.predict(&middle).unwrap().probabilities().unwrap();
    for cut in 0..3 {
        let side = |item: usize| match item {
            ..30 => [Some(1), None, Some(0)][cut],
            _ => Some(usize::from(data.positions[item] > cut)),
        };
        let sides = Grades::from_positions(scale(2), (0..200).map(side)).unwrap();
        let (binary, _) = fit(
            &Dataset::new(data.table()).with_grades(sides).unwrap(),
            json!({"model": "linear"}),
        );
        // Nobody has the top grade, which gets a floor out of the others' share.
        assert_abs_diff_eq!(
            chances(&model)[cut + 1..4].iter().sum::<f64>() / (1.0 - chances(&model)[4]),
            chances(&binary)[1],
            epsilon = 1e-9
        );
    }
    assert_eq!(chances(&model)[4], 0.5 / (201.0 * 5.0));
}

#[test]
fn frank_hall_refuses_a_faulty_estimator() {
    for (estimator, words) in [
        (json!("forest"), "no model \"forest\""),
        (json!("frank-hall"), "another model"),
        (json!({"model": "linear", "penalti": 1}), "no setting \"penalti\""),
        (json!({"model": "linear", "decide": "mode"}), "beside the estimator"),
    ] {
        let given = json!({"model": "frank-hall", "estimator": estimator});
        let error = Settings::from_json(&given.to_string()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

/// Counts of three grades at x = 0 and x = 1, as six weighted rows.
fn counted(counts: [f64; 6]) -> Dataset<'static> {
    let items = table(&[("x", &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0])]);
    graded(items, 3, &[0, 1, 2, 0, 1, 2]).with_weights(counts.to_vec()).unwrap()
}

#[test]
fn multiclass_finds_shares_that_no_order_explains() {
    let (model, _) = fit(
        &counted([10.0, 30.0, 10.0, 20.0, 10.0, 20.0]),
        json!({"model": "multiclass", "penalty": 1e-9}),
    );
    let found = model.predict(&table(&[("x", &[0.0, 1.0])])).unwrap().probabilities().unwrap();
    assert_abs_diff_eq!(found[..], [0.2, 0.6, 0.2, 0.4, 0.2, 0.4][..], epsilon = 1e-4);
}

#[test]
fn regression_rounds_the_mean_position_and_stays_on_the_scale() {
    let data = counted([20.0, 10.0, 5.0, 5.0, 10.0, 20.0]);
    let new = table(&[("x", &[0.0, 1.0, -5.0, 5.0])]);
    let predictions =
        fit(&data, json!({"model": "regression", "penalty": 0})).0.predict(&new).unwrap();
    assert_abs_diff_eq!(predictions.scores()[..2], [4.0 / 7.0, 10.0 / 7.0][..], epsilon = 1e-12);
    assert_eq!(predictions.positions().unwrap(), [1, 1, 0, 2]);
    // A penalty as large as the total weight halves a standardised slope.
    let (_, halved) = fit(&data, json!({"model": "regression", "penalty": 70}));
    assert_abs_diff_eq!(estimates(&halved, "coefficients")[0], 3.0 / 7.0, epsilon = 1e-12);
}
