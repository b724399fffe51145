//! Boosted trees.

use approx::assert_abs_diff_eq;
use ordinalis::{Column, Model, Progress, Table};

use crate::common::{Generated, graded, says, settings, table};

#[test]
fn converges_to_the_shares_of_a_table_of_counts() {
    let items = table(&[("x", &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0])]);
    let counts = vec![20.0, 10.0, 5.0, 5.0, 10.0, 20.0];
    let data = graded(items, 3, &[0, 1, 2, 0, 1, 2]).with_weights(counts).unwrap();
    let boost = settings(r#"{"model": "boost", "early_stopping": false, "n_estimators": 500}"#);
    let predictions = Model::fit(&data, &boost).unwrap().predict(&table(&[("x", &[0.0])])).unwrap();
    let shares = [4.0 / 7.0, 2.0 / 7.0, 1.0 / 7.0];
    assert_abs_diff_eq!(&predictions.probabilities().unwrap()[..], &shares[..], epsilon = 1e-4);
}

#[test]
fn no_chance_of_a_higher_grade_goes_against_a_constraint() {
    let along: Vec<f64> = (-50..50).map(|step| f64::from(step) / 20.0).collect();
    let goes_against = |model: &Model, name: &str, direction: f64| {
        [-1.5, -0.2, 0.7, f64::NAN].into_iter().any(|other| {
            let values = |column| if column == name { along.clone() } else { vec![other; 100] };
            let columns = ["x0", "x1", "x2"].map(|column| Column::numbers(column, values(column)));
            let all = model.predict(&Table::new(columns.into()).unwrap()).unwrap();
            let all = all.probabilities().unwrap();
            let above =
                |row: usize, cut: usize| all[4 * row + cut..4 * row + 4].iter().sum::<f64>();
            (1..100).any(|row| {
                (1..4).any(|cut| direction * (above(row, cut) - above(row - 1, cut)) < -1e-9)
            })
        })
    };
    let data = Generated::new(500, 3, 0).dataset(500);
    for early_stopping in [true, false] {
        let [free, held] = ["{}", r#"{"x0": 1, "x1": -1, "x2": 1}"#].map(|monotone| {
            let json = format!(
                r#"{{"model": "boost", "early_stopping": {early_stopping}, "monotone": {monotone}}}"#
            );
            Model::fit(&data, &settings(&json)).unwrap()
        });
        assert!(goes_against(&free, "x2", 1.0));
        for (name, direction) in [("x0", 1.0), ("x1", -1.0), ("x2", 1.0)] {
            assert!(!goes_against(&held, name, direction), "{name}");
        }
    }
}

#[test]
fn learns_a_category_with_more_values_than_a_byte_holds() {
    let level = |row: usize| row % 600;
    let shops = Column::text("shop", (0..6000).map(|row| format!("s{}", level(row))));
    let positions: Vec<usize> = (0..6000).map(|row| level(row) * 7 % 11 % 3).collect();
    let items = Table::new(vec![shops]).unwrap();
    let model =
        Model::fit(&graded(items.clone(), 3, &positions), &settings(r#"{"model": "boost"}"#));
    assert_eq!(model.unwrap().predict(&items).unwrap().positions().unwrap(), positions);
}

#[test]
fn is_as_sure_as_it_is_right_even_with_twenty_grades() {
    let test = Generated::new(2000, 4, 100);
    let (mut claimed, mut right) = (0.0, 0.0);
    for seed in 0..8 {
        let data = Generated::new(20, 4, seed).dataset(20);
        let model = Model::fit(&data, &settings(r#"{"model": "boost"}"#)).unwrap();
        let probabilities = model.predict(&test.table()).unwrap().probabilities().unwrap();
        for (row, &truth) in probabilities.chunks(4).zip(&test.positions) {
            let highest = row.iter().copied().fold(0.0, f64::max);
            (claimed, right) = (claimed + highest, right + f64::from(row[truth] == highest));
        }
    }
    assert_abs_diff_eq!(claimed / 16_000.0, right / 16_000.0, epsilon = 0.1);
}

#[test]
fn contributions_sum_to_the_score_and_importances_find_the_features() {
    let data = Generated::new(600, 3, 1);
    let model = Model::fit(&data.dataset(600), &settings(r#"{"model": "boost"}"#)).unwrap();
    let contributions = model.contributions(&data.table(), &Progress::default()).unwrap();
    let sums: Vec<f64> = contributions.chunks(4).map(|row| row.iter().sum()).collect();
    assert_abs_diff_eq!(&sums[..], model.predict(&data.table()).unwrap().scores(), epsilon = 1e-9);
    let summary = serde_json::to_value(model.summary()).unwrap();
    assert_eq!([0, 1, 2].map(|rank| &summary["importances"][rank]["name"]), ["x0", "x1", "x2"]);
}

#[test]
fn says_so_when_it_sets_coin_flips_aside() {
    let mut data = Generated::new(500, 3, 2);
    let boost = settings(r#"{"model": "boost"}"#);
    let noisy = data.dataset(50).with_votes(data.votes(2500, 0.0, 0.0)).unwrap();
    let [with, without] = [noisy, data.dataset(50)].map(|data| Model::fit(&data, &boost).unwrap());
    assert!(says(&with, &["no better than a coin", "only the grades"]));
    assert_eq!(data.error_of(&with), data.error_of(&without));
}

#[test]
fn refuses_a_constraint_on_what_is_not_a_column_of_numbers() {
    let items = Table::new(vec![Column::text("kind", ["a", "b", "a", "b"])]).unwrap();
    for (name, fault) in [("kind", "holds categories"), ("size", "is not a feature")] {
        let boost = settings(&format!(r#"{{"model": "boost", "monotone": {{"{name}": 1}}}}"#));
        let error = Model::fit(&graded(items.clone(), 2, &[0, 1, 0, 1]), &boost).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}
