//! Comparisons: what the folds keep apart, and what comes out.

use ordinalis::metrics::Metric;
use ordinalis::{
    Column, CompareSettings, Comparison, Dataset, ErrorKind, Experiment, Learner, Progress,
    Settings, SignificanceTest, Simulation, Table, Vote, Votes,
};
use serde_json::json;

use crate::common::{Generated, graded, settings, table};

fn experiment(sets: Vec<Dataset<'static>>, models: &[&str], simulate: bool) -> Experiment<'static> {
    let mut design = CompareSettings::default();
    design.simulate_pairs = simulate.then(Simulation::default);
    let mut experiment = Experiment::new(design).unwrap();
    for (index, data) in sets.into_iter().enumerate() {
        experiment.add_data(&format!("set {index}"), data, None).unwrap();
    }
    for name in models {
        experiment.add_model(name, Settings::new(Learner::named(name).unwrap())).unwrap();
    }
    experiment
}

fn mae(comparison: &Comparison, model: &str) -> f64 {
    comparison.overall(model, Metric::Mae).unwrap().mean.unwrap()
}

#[test]
fn each_graded_item_is_held_out_once_and_each_fold_has_its_share_of_every_grade() {
    let data = Generated::new(300, 2, 0);
    let splits = experiment(vec![data.dataset(203)], &[], false).splits().unwrap().remove(0);
    let mut held_out: Vec<usize> = splits.iter().flat_map(|(_, test)| test.clone()).collect();
    held_out.sort_unstable();
    assert_eq!(held_out, Vec::from_iter(0..203));
    for (train, test) in &splits {
        assert!(train.len() + test.len() == 203 && test.iter().all(|item| !train.contains(item)));
        for grade in 0..4 {
            let count = |items: &[usize]| {
                items.iter().filter(|&&item| data.positions[item] == grade).count()
            };
            assert!((10 * count(test)).abs_diff(count(&held_out)) < 10);
        }
    }
}

#[test]
fn splitting_by_group_stops_copies_from_grading_each_other() {
    // Forty families of five identical items, whose grades have nothing to do with x.
    let family: Vec<f64> = (0..200).map(|item| f64::from(item / 5)).collect();
    let positions: Vec<usize> = (0..200).map(|item| item / 5 % 2).collect();
    let data = graded(table(&[("x", &family), ("family", &family)]), 2, &positions);
    let [by_item, by_family] = [None, Some("family")].map(|split_by| {
        let mut experiment = Experiment::new(CompareSettings::default()).unwrap();
        experiment.add_data("copies", data.clone(), split_by).unwrap();
        experiment
            .add_model("nearest", settings(r#"{"model": "neighbors", "n_neighbors": 1}"#))
            .unwrap();
        mae(&experiment.run().unwrap(), "nearest")
    });
    assert!(by_item == 0.0 && by_family > 0.8, "{by_item} {by_family}");
}

#[test]
fn votes_that_touch_a_held_out_item_are_not_trained_on() {
    // Each item is its own category, and its votes give its grade away.
    let items =
        Table::new(vec![Column::text("name", (0..60).map(|item| format!("item {item}")))]).unwrap();
    let pairs = (0..60)
        .step_by(2)
        .flat_map(|low| (1..60).step_by(2).map(move |high| Vote::new(high, low, 9.0, 1.0)));
    let data = graded(items, 2, &[0, 1].repeat(30))
        .with_votes(Votes::new(pairs.collect()).unwrap())
        .unwrap();
    let mut experiment = experiment(vec![data], &[], false);
    let linear = settings(r#"{"model": "linear", "penalty": 1, "categorical": ["name"]}"#);
    experiment.add_model("linear", linear).unwrap();
    assert_eq!(mae(&experiment.run().unwrap(), "linear + votes"), 0.5);
}

#[test]
fn models_take_part_with_and_without_the_votes_if_they_can() {
    let mut data = Generated::new(500, 20, 1);
    let with_votes = data.dataset(60).with_votes(data.votes(4000, 1.0, 0.0)).unwrap();
    let comparison = experiment(vec![with_votes], &["margin", "linear"], false).run().unwrap();
    assert_eq!((comparison.models.len(), &*comparison.models[0]), (3, "linear + votes"));
    assert_eq!(
        (comparison.test, comparison.differences.len()),
        (SignificanceTest::CorrectedT, 3 * Metric::ALL.len())
    );
    assert!(comparison.notices[0].message.contains("without the votes: \"margin\""));
    assert!(comparison.to_string().contains("linear + votes against linear"));
}

#[test]
fn simulated_votes_help_across_data_sets_alike_on_any_number_of_threads() {
    let sets = (0..7).map(|seed| Generated::new(250, 6, seed).dataset(250)).collect();
    let experiment = experiment(sets, &["neighbors"], true);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| experiment.run().unwrap())
    });
    assert_eq!(json!(one), json!(three));
    let votes = &one.differences[0];
    assert_eq!((&*votes.model, votes.metric, votes.wins), ("neighbors + votes", Metric::Mae, 7));
    assert_eq!((one.test, votes.p_value), (SignificanceTest::Wilcoxon, Some(2.0 / 128.0)));
}

#[test]
fn folds_that_run_apart_give_the_same_comparison() {
    let build =
        || experiment(vec![Generated::new(120, 3, 4).dataset(120)], &["linear", "margin"], true);
    let elsewhere = |job| {
        let sent = json!(build().run_job(job, &Progress::default()).unwrap()).to_string();
        serde_json::from_str(&sent).unwrap()
    };
    let gathered = build().gather((0..build().jobs()).map(elsewhere).collect()).unwrap();
    assert_eq!(json!(gathered), json!(build().run().unwrap()));
    assert!(build().gather(vec![elsewhere(0)]).is_err());
}

#[test]
fn faults_name_their_place_in_the_whole_table() {
    let mut x: Vec<f64> = (0..40).map(f64::from).collect();
    x[37] = f64::INFINITY;
    let data = graded(table(&[("x", &x)]), 2, &[0, 1].repeat(20));
    let error = experiment(vec![data], &["margin"], false).run().unwrap_err();
    assert!(error.to_string().starts_with("row 37, column \"x\""), "{error}");

    let few = Generated::new(50, 2, 2).dataset(9);
    let error = experiment(vec![], &[], false).add_data("few", few, None).unwrap_err();
    assert!(error.to_string().contains("9 items with an exact grade cannot fill 10 folds"));
}

#[test]
fn a_comparison_stops_when_cancelled() {
    let progress = Progress::default();
    progress.cancel();
    let experiment = experiment(vec![Generated::new(50, 2, 3).dataset(50)], &["margin"], false);
    assert_eq!(experiment.run_with(&progress).unwrap_err().kind(), ErrorKind::Cancelled);
}
