//! Scales, pairs tables and settings: what is read, and how the rest is refused.

use ordinalis::{
    Column, Dataset, Grades, Ids, Origin, Result, Scale, Settings, Table, Vote, Votes,
};

use crate::common::{graded, linear, table};

/// A table of text that claims to come from a file with one header line.
fn file(columns: &[(&str, &[&str])]) -> Table<'static> {
    let table =
        Table::new(columns.iter().map(|&(name, cells)| Column::text(name, cells)).collect())
            .unwrap();
    let lines = (2..).take(table.rows()).collect();
    table.with_origin(Origin::file("in.csv", lines))
}

fn grades(cells: &[&str], order: &[&str]) -> Result<Grades> {
    Grades::from_column(&file(&[("grade", cells)]), "grade", Scale::new(order.iter().copied()).ok())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn numbers_are_put_in_numeric_order() {
    let read = grades(&["10", "-1", "", "2.5", "10.0", "-1..2.5"], &[]).unwrap();
    assert_eq!(read.scale().labels(), ["-1", "2.5", "10"]);
    assert_eq!(
        read.positions().collect::<Vec<_>>(),
        [Some(2..=2), Some(0..=0), None, Some(1..=1), Some(2..=2), Some(0..=1)]
    );
}

#[test]
fn labels_match_in_any_case_and_none_is_one() {
    let read = grades(&["None", " LOW"], &["none", "low"]).unwrap();
    assert_eq!(read.positions().collect::<Vec<_>>(), [Some(0..=0), Some(1..=1)]);
}

#[test]
fn unusable_grades_are_refused_with_their_place() {
    assert_refused(grades(&["high", "low"], &[]), r#"the grades "high", "low" are text"#);
    assert_refused(grades(&["high", "low"], &[]), "grades=[LOWEST, ..., HIGHEST]");
    assert_refused(
        grades(&["1", "2.3"], &[]),
        r#"in.csv, line 3, column "grade": 2.3 is not a multiple of 0.5"#,
    );
    assert_refused(
        grades(&["a", "c"], &["a", "b"]),
        r#"line 3, column "grade": grade "c" is not on the scale a < b"#,
    );
    assert_refused(grades(&["b..a"], &["a", "b"]), "runs against the scale");
    assert_refused(grades(&["3", "3"], &[]), "one class");
    assert_refused(linear(&graded(table(&[("x", &[1.0, 2.0])]), 3, &[1, 1]), "{}"), "one class");
}

fn votes(columns: &[(&str, &[&str])]) -> Result<Vec<Vote>> {
    let ids = Ids::from_column(&file(&[("id", &["7", "007", "x"])]), "id")?;
    Ok(Votes::from_table(&file(columns), &ids)?.pairs().to_vec())
}

#[test]
fn the_three_forms_of_pairs_agree() {
    let expected = [Vote::new(1, 0, 1.0, 0.0), Vote::new(2, 1, 1.0, 0.0)];
    let sides: [(&str, &[&str]); 2] = [("Left", &["007", "x"]), ("Right", &["7", "007"])];
    assert_eq!(
        votes(&[sides[0], sides[1], ("left_votes", &["1", "1"]), ("right_votes", &["0", "0"])])
            .unwrap(),
        expected
    );
    assert_eq!(votes(&[sides[0], sides[1], ("winner", &["LEFT", "x"])]).unwrap(), expected);
    assert_eq!(votes(&[("winner", sides[0].1), ("loser", sides[1].1)]).unwrap(), expected);
    assert_eq!(votes(&[sides[0], sides[1], ("winner", &["tie", "right"])]).unwrap()[0].ties, 1.0);
}

#[test]
fn unusable_pairs_are_refused_with_their_line() {
    assert_refused(
        votes(&[("winner", &["7", "8"]), ("loser", &["x", "x"])]),
        r#"line 3, column "winner": no item has the id "8""#,
    );
    assert_refused(
        votes(&[("winner", &["x"]), ("loser", &["x"])]),
        "line 2: an item is compared with itself",
    );
    let negative = votes(&[
        ("left", &["7"]),
        ("right", &["x"]),
        ("left_votes", &["-1"]),
        ("right_votes", &["2"]),
    ]);
    assert_refused(negative, r#"line 2, column "left_votes": the count is -1"#);
    assert_refused(
        votes(&[("left", &["7"]), ("right", &["x"]), ("winner", &["007"])]),
        "names neither item",
    );
    assert_refused(Ids::from_column(&file(&[("id", &["a", "a"])]), "id"), "line 3");
}

#[test]
fn unusable_features_and_weights_are_refused() {
    let infinite = graded(table(&[("x", &[1.0, f64::INFINITY])]), 2, &[0, 1]);
    assert_refused(linear(&infinite, "{}"), r#"row 1, column "x": the value is infinite"#);
    assert_refused(
        Dataset::new(table(&[("x", &[1.0])])).with_weights(vec![-1.0]),
        "row 0: the weight is -1",
    );
    let names =
        Table::new(vec![Column::text("name", (0..30).map(|row| format!("n{row}")))]).unwrap();
    assert_refused(
        linear(&graded(names, 2, &[0, 1].repeat(15)), "{}"),
        "not a column of categories",
    );
}

#[test]
fn settings_are_refused_by_name() {
    assert_refused(Settings::from_json(r#"{"model": "forest"}"#), "the models are");
    assert_refused(
        Settings::from_json(r#"{"model": "linear", "depth": 3}"#),
        r#"no setting "depth""#,
    );
    assert_refused(
        Settings::from_json(r#"{"model": "linear", "penalty": "big"}"#),
        "penalty cannot be",
    );
    assert_refused(
        Settings::from_json(r#"{"model": "neighbors", "n_couples": 0}"#),
        "n_couples must be 1 or more",
    );
}
