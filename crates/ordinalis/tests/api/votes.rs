//! The linear model on votes.

use approx::assert_abs_diff_eq;
use ordinalis::{Dataset, Table, Vote, Votes};

use crate::common::{Generated, linear, says, table};

fn voted(items: Table<'static>, pairs: &[Vote]) -> Dataset<'static> {
    Dataset::new(items).with_votes(Votes::new(pairs.to_vec()).unwrap()).unwrap()
}

fn duel(vote: Vote) -> Dataset<'static> {
    voted(table(&[("x", &[1.0, 0.0])]), &[vote])
}

#[test]
fn seven_to_three_is_a_gap_of_its_log_odds() {
    let model = linear(&duel(Vote::new(0, 1, 7.0, 3.0)), r#"{"lapse": 0}"#).unwrap();
    let predictions = model.predict(&table(&[("x", &[0.0, 2.0, 1.0])])).unwrap();
    assert_abs_diff_eq!(predictions.scores(), &[0.0, 2.0 * 0.847298, 0.847298][..], epsilon = 1e-6);
    assert_eq!(predictions.ranks(), [3, 1, 2]);
    assert!(predictions.labels().unwrap_err().to_string().contains("no grades"));
}

#[test]
fn ties_set_the_margin() {
    let model = linear(&duel(Vote::new(0, 1, 6.0, 2.0).with_ties(4.0)), r#"{"lapse": 0}"#).unwrap();
    assert_abs_diff_eq!(model.linear().unwrap().coefficients()[0], 0.804719, epsilon = 1e-6);
    let summary = serde_json::to_value(model.summary()).unwrap();
    assert_abs_diff_eq!(summary["votes"]["tie_margin"].as_f64().unwrap(), 0.804719, epsilon = 1e-6);
}

#[test]
fn more_votes_narrow_the_interval() {
    let error = |times: f64| {
        let model = linear(&duel(Vote::new(0, 1, 7.0 * times, 3.0 * times)), "{}").unwrap();
        model.linear().unwrap().standard_errors().unwrap()[0]
    };
    assert!(error(10.0) < 0.4 * error(1.0));
}

#[test]
fn an_unbeaten_chain_has_finite_symmetric_scores() {
    let items =
        Table::new(vec![ordinalis::Column::text("name", ["a", "b", "c", "d", "e"])]).unwrap();
    let chain: Vec<Vote> = (0..4).map(|item| Vote::new(item, item + 1, 1.0, 0.0)).collect();
    let model = linear(&voted(items.clone(), &chain), "{}").unwrap();
    let predictions = model.predict(&items).unwrap();
    let scores = predictions.scores();
    assert_eq!(predictions.ranks(), [1, 2, 3, 4, 5]);
    assert!(scores[0] - scores[4] < 20.0);
    assert_abs_diff_eq!(scores[0] - scores[1], scores[3] - scores[4], epsilon = 1e-7);
}

#[test]
fn sharpness_and_lapse_are_recovered() {
    let mut data = Generated::new(3000, 3, 4);
    let votes = data.votes(20_000, 3.0, 0.2);
    let model = linear(&data.dataset(1500).with_votes(votes).unwrap(), "{}").unwrap();
    let summary = serde_json::to_value(model.summary()).unwrap();
    assert_abs_diff_eq!(summary["votes"]["sharpness"].as_f64().unwrap(), 3.0, epsilon = 0.3);
    assert_abs_diff_eq!(summary["votes"]["lapse"].as_f64().unwrap(), 0.2, epsilon = 0.01);
    assert!(model.linear().unwrap().converged() && model.notices().is_empty());
}

#[test]
fn reversed_votes_get_a_warning() {
    let mut data = Generated::new(200, 2, 5);
    let reversed = data.votes(600, -1.0, 0.0);
    // Whether or not the graded items themselves have votes.
    let apart =
        reversed.pairs().iter().filter(|pair| pair.left.min(pair.right) >= 30).copied().collect();
    for votes in [Votes::new(apart).unwrap(), reversed] {
        let model = linear(&data.dataset(30).with_votes(votes).unwrap(), "{}").unwrap();
        assert!(says(&model, &["warning", "votes run against the grades"]));
    }
}

#[test]
fn separate_groups_are_reported_and_what_only_tells_them_apart_is_dropped() {
    let items = table(&[("group", &[0.3, 0.3, 0.7, 0.7]), ("x", &[0.0, 1.0, 0.0, 1.0])]);
    let model =
        linear(&voted(items, &[Vote::new(1, 0, 7.0, 3.0), Vote::new(2, 3, 3.0, 7.0)]), "{}")
            .unwrap();
    assert!(says(&model, &["2 groups", "only the features link them"]));
    assert!(says(&model, &["never differ within a pair", "\"group\""]));
}

#[test]
fn votes_that_guessing_would_explain_away_are_fitted_without_lapses() {
    // A wide gap is upset more often than a narrow one, so with lapses the best slope is infinite.
    let votes =
        [Vote::new(1, 0, 80.0, 20.0), Vote::new(2, 1, 80.0, 20.0), Vote::new(2, 0, 70.0, 30.0)];
    let model = linear(&voted(table(&[("x", &[0.0, 1.0, 2.0])]), &votes), "{}").unwrap();
    assert!(says(&model, &["lapse=0"]) && !says(&model, &["separation"]));
    // Bradley and Terry's score equation: the expected wins are the observed ones.
    let chance = |gap: f64| 1.0 / (1.0 + (-gap * model.linear().unwrap().coefficients()[0]).exp());
    assert_abs_diff_eq!(chance(1.0) + chance(2.0), 1.5, epsilon = 1e-9);
}
