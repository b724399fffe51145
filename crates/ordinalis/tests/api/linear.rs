//! The linear model on grades, against answers worked by hand or by R.

use approx::assert_abs_diff_eq;
use ordinalis::{Column, Dataset, Grades, Model, Scale, Table};

use crate::common::{Generated, graded, linear, says, table};

const T1_X: [f64; 6] = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
const T1_GRADES: [usize; 6] = [0, 1, 2, 0, 1, 2];
const T1_COUNTS: [f64; 6] = [20.0, 10.0, 5.0, 5.0, 10.0, 20.0];

/// A two-by-three table of counts, as six weighted rows.
fn weighted(items: Table<'static>) -> Dataset<'static> {
    graded(items, 3, &T1_GRADES).with_weights(T1_COUNTS.to_vec()).unwrap()
}

fn assert_is_t1(model: &Model) {
    let fit = model.linear().unwrap();
    assert!(fit.converged());
    assert_abs_diff_eq!(fit.coefficients()[..], [8f64.ln()][..], epsilon = 1e-10);
    assert_abs_diff_eq!(fit.thresholds()[..], [0.287682, 1.791759][..], epsilon = 1e-6);
    let errors = [0.335824, 0.413656, 0.502770];
    assert_abs_diff_eq!(fit.standard_errors().unwrap()[..], errors[..], epsilon = 1e-6);
    let diagonal: Vec<f64> =
        fit.covariance().unwrap().into_iter().step_by(4).map(f64::sqrt).collect();
    assert_abs_diff_eq!(diagonal[..], errors[..], epsilon = 1e-6);
    assert_abs_diff_eq!(fit.log_likelihood(), -66.8990, epsilon = 1e-4);
}

#[test]
fn weighted_rows_and_repeated_rows_give_the_known_fit() {
    assert_is_t1(&linear(&weighted(table(&[("x", &T1_X)])), "{}").unwrap());
    let rows = (0..6).flat_map(|row| std::iter::repeat_n(row, T1_COUNTS[row] as usize));
    let (x, grades): (Vec<f64>, Vec<usize>) = rows.map(|row| (T1_X[row], T1_GRADES[row])).unzip();
    assert_is_t1(&linear(&graded(table(&[("x", &x)]), 3, &grades), "{}").unwrap());
}

#[test]
fn a_category_is_measured_against_its_first_level() {
    let items =
        Table::new(vec![Column::text("dose", T1_X.map(|x| if x > 0.0 { "b" } else { "a" }))])
            .unwrap();
    let model = linear(&weighted(items), "{}").unwrap();
    assert_is_t1(&model);
    assert_eq!(model.linear().unwrap().terms(), ["dose=b"]);
}

#[test]
fn the_units_of_a_column_do_not_matter() {
    for (factor, shift) in [(1e6, 0.0), (1e-6, 0.0), (1.0, 1e9)] {
        let items = table(&[("x", &T1_X.map(|x| x * factor + shift))]);
        let model = linear(&weighted(items.clone()), "{}").unwrap();
        let fit = model.linear().unwrap();
        assert_abs_diff_eq!(fit.coefficients()[0] * factor, 2.079442, epsilon = 1e-6);
        assert_abs_diff_eq!(fit.standard_errors().unwrap()[2] * factor, 0.502770, epsilon = 1e-6);
        let probabilities = model.predict(&items).unwrap().probabilities().unwrap();
        assert_abs_diff_eq!(
            probabilities[..3],
            [4.0 / 7.0, 2.0 / 7.0, 1.0 / 7.0][..],
            epsilon = 1e-6
        );
    }
}

#[test]
fn constant_and_collinear_columns_are_dropped_by_name() {
    let items =
        table(&[("flat", &[0.1; 6]), ("x", &T1_X), ("twice", &T1_X.map(|x| 2.0 * x + 1.0))]);
    let model = linear(&weighted(items), "{}").unwrap();
    let fit = model.linear().unwrap();
    assert_eq!(fit.terms(), ["flat", "x", "twice"]);
    assert_abs_diff_eq!(fit.coefficients()[..], [0.0, 8f64.ln(), 0.0][..], epsilon = 1e-10);
    assert_abs_diff_eq!(fit.thresholds()[..], [0.287682, 1.791759][..], epsilon = 1e-6);
    let errors = fit.standard_errors().unwrap();
    assert!(fit.converged() && errors[2].is_nan() && errors[4].is_nan());
    let fitted = [errors[0], errors[1], errors[3]];
    assert_abs_diff_eq!(fitted[..], [0.335824, 0.413656, 0.502770][..], epsilon = 1e-6);
    assert!(says(&model, &["constant", "\"flat\""]) && says(&model, &["collinear", "\"twice\""]));
}

#[test]
fn without_a_maximum_it_warns_and_stays_finite() {
    let complete = graded(table(&[("x", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])]), 3, &[0, 0, 1, 1, 2, 2]);
    let columns: [(&str, &[f64]); 2] = [
        ("noise", &[1.0, 2.0, 3.0, 2.0, 3.0, 1.0, 2.0, 1.0]),
        ("rare", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0]),
    ];
    let partial = graded(table(&columns), 3, &[0, 0, 1, 1, 2, 2, 2, 2]);
    let wide = Generated::new(20, 30, 0).dataset(20);
    for (data, cause) in [
        (complete, ["separation", ": \"x\" can"]),
        (partial, ["separation", ": \"rare\" can"]),
        (wide, ["more columns", "30"]),
    ] {
        let model = linear(&data, "{}").unwrap();
        assert!(says(&model, &["warning", cause[0], cause[1]]), "{:?}", model.notices());
        let fit = model.linear().unwrap();
        assert!(fit.converged() && fit.coefficients().iter().all(|slope| slope.abs() < 20.0));
        assert!(
            serde_json::to_value(model.summary()).unwrap()["coefficients"][0]["p_value"].is_null()
        );
    }
}

#[test]
fn a_penalty_is_a_ridge_on_standardised_features() {
    // With x = -1 or 1 and 8 of 10 rows on the matching side, the slope solves 8 - 10 F(w) = penalty * w.
    let data = graded(table(&[("x", &[-1.0, -1.0, 1.0, 1.0])]), 2, &[0, 1, 0, 1]);
    let model =
        linear(&data.with_weights(vec![4.0, 1.0, 1.0, 4.0]).unwrap(), r#"{"penalty": 2}"#).unwrap();
    let slope = model.linear().unwrap().coefficients()[0];
    assert_abs_diff_eq!(8.0 - 10.0 / (1.0 + (-slope).exp()), 2.0 * slope, epsilon = 1e-9);
}

#[test]
fn the_automatic_penalty_beats_both_extremes_on_wide_data() {
    let (train, test) = (Generated::new(120, 40, 1), Generated::new(3000, 40, 2));
    let log_loss = |penalty: &str| {
        let model = linear(&train.dataset(120), &format!(r#"{{"penalty": {penalty}}}"#)).unwrap();
        let probabilities = model.predict(&test.table()).unwrap().probabilities().unwrap();
        probabilities
            .chunks(4)
            .zip(&test.positions)
            .map(|(row, &truth)| -row[truth].ln())
            .sum::<f64>()
    };
    let auto = log_loss("\"auto\"");
    assert!(auto < log_loss("0.05") && auto < log_loss("100"));
}

#[test]
fn a_long_table_fits_alike_as_columns_and_as_a_matrix() {
    let data = Generated::new(40_000, 3, 3);
    let values = data.rows.concat();
    let matrix = Table::from_matrix(vec!["x0".into(), "x1".into(), "x2".into()], &values).unwrap();
    let grades =
        Grades::from_positions(crate::common::scale(4), data.positions.iter().copied().map(Some))
            .unwrap();
    let by_row = linear(&Dataset::new(matrix).with_grades(grades).unwrap(), "{}").unwrap();
    assert_eq!(by_row.to_json(), linear(&data.dataset(usize::MAX), "{}").unwrap().to_json());
    assert_abs_diff_eq!(
        by_row.linear().unwrap().coefficients()[..],
        [2.0, -1.0, 0.0][..],
        epsilon = 0.04
    );
}

#[test]
fn intervals_share_their_weight_among_their_grades() {
    let fit = |cells: &[&str]| {
        let items = Table::new(vec![Column::text("grade", cells)]).unwrap();
        let grades =
            Grades::from_column(&items, "grade", Some(Scale::new(["a", "b", "c"]).unwrap()))
                .unwrap();
        let model = linear(
            &Dataset::new(items.clone().without(["grade"]).unwrap()).with_grades(grades).unwrap(),
            "{}",
        )
        .unwrap();
        (model.predict(&items).unwrap().probabilities().unwrap()[..3].to_vec(), model)
    };
    // Six of eight are b or c, and of those that tell which, one in three is b.
    let (probabilities, _) = fit(&["a", "a", "b", "c", "c", "b..c", "b..c", "b..c"]);
    assert_abs_diff_eq!(probabilities[..], [0.25, 0.25, 0.5][..], epsilon = 1e-9);
    let (probabilities, model) = fit(&["a", "a", "b..c", "b..c"]);
    assert_abs_diff_eq!(probabilities[..], [0.4, 0.3, 0.3][..], epsilon = 1e-9);
    assert!(says(&model, &["only inside intervals"]));
}

#[test]
fn a_dot_that_is_taken_away_takes_every_column() {
    let data = weighted(table(&[("x", &T1_X), ("z", &[1.0, 5.0, 2.0, 4.0, 3.0, 9.0])]));
    for formula in ["z - . + x", "x + z - (.) + x", ". - . + x", "x:z - .:. + x"] {
        assert_is_t1(&linear(&data, &format!(r#"{{"formula": "{formula}"}}"#)).unwrap());
    }
}
