//! The main job, from fit to evaluation.

use ordinalis::Learner;

use crate::folder::{FIT_EXAMPLE, Folder, column, in_repository, numbers};

const GRADES: [&str; 4] = ["poor", "fair", "good", "excellent"];

#[test]
fn evaluate_measures_what_predict_prints_for_every_model() {
    let folder = Folder::example();
    let positions = |table: &str| -> Vec<usize> {
        column(table, "grade")
            .iter()
            .map(|grade| GRADES.iter().position(|known| known == grade).unwrap())
            .collect()
    };
    let test = folder.read("test.csv");
    for model in Learner::NAMES {
        folder.succeeds(&FIT_EXAMPLE.replace("linear", model));
        let predicted = folder.succeeds("predict model.json test.csv").out;
        assert!(
            predicted.starts_with("id,grade,score,p_poor,p_fair,p_good,p_excellent\n"),
            "{model}"
        );
        assert_eq!(column(&predicted, "id"), column(&test, "id"));
        let total: f64 =
            GRADES.iter().flat_map(|grade| numbers(&predicted, &format!("p_{grade}"))).sum();
        assert!((total - 300.0).abs() < 1e-6, "{model}");

        let misses: usize = positions(&predicted)
            .into_iter()
            .zip(positions(&test))
            .map(|(a, b)| a.abs_diff(b))
            .sum();
        let mae = folder.json("evaluate model.json test.csv --json")["mae"].as_f64().unwrap();
        assert!((mae - misses as f64 / 300.0).abs() < 1e-12, "{model}");
        assert_eq!(folder.json("summary model.json --json")["model"], *model);
    }
}

#[cfg(unix)]
#[test]
fn the_example_shows_that_votes_help() {
    let mut script = std::process::Command::new(in_repository("examples/run"));
    let printed = String::from_utf8(
        script.env("ORDINALIS", crate::folder::ORDINALIS).output().unwrap().stdout,
    )
    .unwrap();
    let figures = printed.lines().filter(|line| line.starts_with("  from the"));
    let errors: Vec<f64> =
        figures.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(matches!(errors[..], [alone, with_votes] if with_votes < 0.8 * alone), "{printed}");
}

#[test]
fn the_three_forms_of_pairs_give_one_model() {
    let folder = Folder::with(&[
        ("items.csv", "name,x\n007,0\n7,1\n"),
        ("counted.csv", "left,right,left_votes,right_votes\n7,007,3,1\n"),
        ("winner.csv", "Left,Right,Winner\n7,007,left\n007,7,RIGHT\n7,007,7\n7,007,007\n"),
        ("loser.csv", "winner,loser\n7,007\n7,007\n7,007\n007,7\n"),
    ]);
    let gaps = ["counted", "winner", "loser"].map(|form| {
        folder.succeeds(&format!(
            "fit items.csv --id name --pairs {form}.csv --model linear -o model.json"
        ));
        let predicted = folder.succeeds("predict model.json items.csv").out;
        assert_eq!(column(&predicted, "id"), ["007", "7"]);
        numbers(&predicted, "score")[1] - numbers(&predicted, "score")[0]
    });
    assert!(gaps[0] > 0.5 && gaps.iter().all(|gap| (gap - gaps[0]).abs() < 1e-6), "{gaps:?}");
}

#[test]
fn the_model_remembers_its_grade_and_id_columns() {
    let folder = Folder::example();
    folder.write(
        "renamed.csv",
        folder.read("test.csv").replacen("id,", "Serial,", 1).replacen("grade", "State", 1),
    );
    folder.succeeds(
        "fit renamed.csv --id serial --grade State --order poor,fair,good,excellent -o model.json",
    );
    assert_eq!(column(&folder.succeeds("predict model.json renamed.csv").out, "id")[0], "P0401");
    assert_eq!(
        folder.json("evaluate model.json renamed.csv --json"),
        folder.json("evaluate model.json test.csv --grade grade --json")
    );
    folder.fails("evaluate model.json test.csv", 1, &["no column \"State\""]);
}

#[test]
fn options_become_settings() {
    let folder = Folder::example();
    folder.succeeds(&format!("{FIT_EXAMPLE} --set penalty=.5 --decide mode --seed 7 --categorical storage_gb --ignore body,source"));
    let model = ordinalis_io::load_model(&folder.path("model.json")).unwrap();
    let expected = r#"{"model": "linear", "penalty": 0.5, "decide": "mode", "seed": 7, "categorical": ["storage_gb"]}"#;
    assert_eq!(*model.settings(), ordinalis::Settings::from_json(expected).unwrap());
    assert_eq!(model.features().len(), 7);
    assert!(
        model.features().any(|feature| feature == ("storage_gb", ordinalis::FeatureKind::Category))
    );
}

#[test]
fn grades_may_be_negative_or_hold_commas() {
    let folder = Folder::with(&[
        ("signed.csv", "x,grade\n1,-1\n2,1\n3,-1\n4,1\n"),
        ("text.csv", "x,grade\n1,no\n2,\"yes,very\"\n3,no\n"),
    ]);
    folder.succeeds("fit signed.csv --order -1,0,1 --model linear -o model.json");
    assert!(
        folder
            .succeeds("predict model.json signed.csv")
            .out
            .starts_with("id,grade,score,p_-1,p_0,p_1\n1,-1,")
    );
    folder.succeeds("fit text.csv --order no,\"yes,very\" --model linear -o model.json");
    assert_eq!(folder.json("summary model.json --json")["grades"][1], "yes,very");
}

#[test]
fn a_wrong_call_exits_with_2() {
    let folder = Folder::example();
    folder.fails("", 2, &["Usage"]);
    folder.fails("fit phones.csv", 2, &["--output"]);
    folder.fails("fit phones.csv --model forest -o model.json", 2, &["linear"]);
    folder.fails("fit - --pairs - -o model.json", 2, &["only one input"]);
    for (options, part) in [
        ("--set depth=3", "no setting \"depth\""),
        ("--set penalty", "equals sign"),
        ("--decide mean", "median"),
        ("--threads 0", "--threads"),
        ("--grade grade --weight grade", "two roles"),
        ("--encoding klingon", "no encoding"),
    ] {
        folder.fails(&format!("{FIT_EXAMPLE} {options}"), 2, &[part]);
    }
    assert!(folder.succeeds("fit --help").out.contains("Examples:"));
}

#[test]
fn standard_input_threads_and_quiet_change_no_result() {
    let folder = Folder::fitted();
    let words = "fit - --order poor,fair,good,excellent --model linear --pairs pairs.csv --threads 3 --quiet -o again.json";
    let ran = folder.run(words, &folder.read("phones.csv"));
    assert!(!ran.err.contains("note") && !ran.err.contains("Saved"), "{}", ran.err);
    assert_eq!(folder.read("again.json"), folder.read("model.json"));
    let expected = folder.succeeds("predict model.json test.csv").out;
    assert_eq!(folder.run("predict model.json -", &folder.read("test.csv")).out, expected);
    assert_eq!(folder.run("predict - test.csv", &folder.read("model.json")).out, expected);
}

#[test]
fn predict_streams_a_long_file_in_order_with_one_notice() {
    let folder =
        Folder::with(&[("items.csv", "x,kind,grade\n1,a,1\n2,b,2\n3,a,2\n4,b,1\n5,a,1\n6,b,2\n")]);
    folder.succeeds("fit items.csv --model linear -o model.json");
    let rows: String =
        (0..150_000).map(|row| format!("{},new{}\n", row % 7, row / 50_000)).collect();
    folder.write("long.csv", format!("x,kind\n{rows}"));
    let ran = folder.succeeds("predict model.json long.csv");
    assert!(numbers(&ran.out, "id").into_iter().eq((1..=150_000).map(f64::from)));
    let scores = numbers(&ran.out, "score");
    assert!(
        scores[0] != scores[1]
            && scores
                .iter()
                .enumerate()
                .all(|(row, score)| (score - scores[row % 7]).abs() < 1e-12)
    );
    assert_eq!(ran.err.matches("not seen in training").count(), 1, "{}", ran.err);
}

#[test]
fn real_files_work_as_they_are() {
    let data = in_repository("../shared/data");
    if !data.exists() {
        return eprintln!("skipped: there is no {}", data.display());
    }
    let folder = Folder::with(&[]);
    for name in
        ["ordinal/eucalyptus-raw.csv", "pairs/light-field/items.csv", "pairs/light-field/pairs.csv"]
    {
        std::fs::copy(data.join(name), folder.path(name.rsplit('/').next().unwrap())).unwrap();
    }
    folder.succeeds(
        "fit eucalyptus-raw.csv --order none,low,average,good,best --model linear -o model.json",
    );
    assert!(
        folder.json("evaluate model.json eucalyptus-raw.csv --json")["mae"].as_f64().unwrap()
            < 0.45
    );
    folder.succeeds("fit items.csv --pairs pairs.csv --model linear -o model.json");
    assert_eq!(numbers(&folder.succeeds("predict model.json items.csv").out, "rank").len(), 350);
}

#[test]
fn evaluating_on_the_training_items_gets_a_warning() {
    let folder = Folder::fitted();
    let warns =
        |items| folder.succeeds(&format!("evaluate model.json {items}")).err.contains("fitted to");
    assert!(warns("phones.csv") && !warns("test.csv"));
}
