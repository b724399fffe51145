//! The default blend and the network.

use ordinalis::{Model, Settings};

use crate::common::{Generated, graded, settings};

fn share_of(learner: &str, model: &Model) -> f64 {
    let summary = serde_json::to_value(model.summary()).unwrap();
    let learners = summary["learners"].as_array().unwrap();
    learners.iter().find(|one| one["model"] == learner).unwrap()["share"].as_f64().unwrap()
}

/// Generated items whose grade, without noise, is a chequer that no line can follow.
fn chequered(items: usize, seed: u64) -> Generated {
    let mut data = Generated::new(items, 3, seed);
    let grade =
        |row: &Vec<f64>| usize::from(row[0] * row[1] > 0.0) + usize::from(row[2].abs() > 1.0);
    data.positions = data.rows.iter().map(grade).collect();
    data
}

#[test]
fn leans_on_the_learners_that_suit_the_data() {
    let straight = Model::fit(&Generated::new(1000, 10, 0).dataset(1000), &Settings::default());
    assert!(share_of("linear", &straight.unwrap()) > 0.4);

    let train = chequered(1000, 1);
    let model = Model::fit(&graded(train.table(), 3, &train.positions), &Settings::default());
    let model = model.unwrap();
    assert!(share_of("linear", &model) < 0.1);
    assert!(chequered(1000, 2).error_of(&model) < 0.06);
}

#[test]
fn says_why_it_fits_one_learner_to_a_tiny_table() {
    let model = Model::fit(&Generated::new(12, 2, 3).dataset(12), &Settings::default()).unwrap();
    assert!(model.summary().to_string().contains("linear, since there are too few items"));
}

#[test]
fn every_head_of_the_network_learns_what_no_line_can() {
    let (train, test) = (chequered(1000, 4), chequered(1000, 5));
    let data = graded(train.table(), 3, &train.positions);
    for head in ["cumulative", "coral", "corn"] {
        let net = settings(&format!(r#"{{"model": "net", "head": "{head}"}}"#));
        // The best constant's error is 0.5.
        let error = test.error_of(&Model::fit(&data, &net).unwrap());
        assert!(error < 0.15, "{head}: {error}");
    }
}
