//! Formulas, tests between fits, and intervals.

use crate::folder::{Folder, numbers};

/// The spread of the grades differs with `x`, and their middle does not.
const TABLE: &str = "x,stars,n\n0,1,10\n0,2,30\n0,3,10\n1,1,20\n1,2,10\n1,3,20\n";

#[test]
fn the_summary_s_own_advice_frees_the_lines() {
    let folder = Folder::with(&[("table.csv", TABLE)]);
    let fit = "fit table.csv --formula stars~C(x) --weight n";
    folder.succeeds(&format!("{fit} -o parallel.json"));
    let summary = folder.succeeds("summary parallel.json").out;
    let advice = summary.lines().find(|line| line.contains("--set")).unwrap();
    folder.succeeds(&format!("{fit} {advice} -o free.json"));
    let test = folder.json("summary free.json --against parallel.json --json");
    assert!((test["statistic"].as_f64().unwrap() - 17.26).abs() < 0.005 && test["df"] == 1);
    folder.fails("summary free.json --against free.json", 1, &["as many parameters"]);

    let predicted = folder.succeeds("predict free.json table.csv --intervals").out;
    let [low, centre, high] = ["low_2", "p_2", "high_2"].map(|name| numbers(&predicted, name)[0]);
    assert!(low < centre && (centre - 0.6).abs() < 1e-9 && centre < high);
}

#[test]
fn new_items_need_no_column_of_groups() {
    let rows = (0..60)
        .map(|row| format!("{},{},{}\n", row % 7, row % 4, (row % 7 + row % 4 + row % 5) / 5));
    let folder = Folder::with(&[("new.csv", "x\n3\n"), ("known.csv", "x,judge\n3,0\n3,3\n")]);
    folder.write("table.csv", format!("x,judge,grade\n{}", rows.collect::<String>()));
    folder.succeeds("fit table.csv --formula x+(1|judge) -o model.json");
    let [new, known] = ["new", "known"].map(|name| {
        numbers(&folder.succeeds(&format!("predict model.json {name}.csv")).out, "score")
    });
    assert!(known[0] < new[0] && new[0] < known[1]);
    folder.fails("fit table.csv --formula x+y -o model.json", 1, &["no column \"y\""]);
}

/// A table in which `a` is above `b`, except in the row `odd`.
fn gaps(rows: usize, odd: Option<usize>) -> String {
    let row = |row: usize| {
        let (b, gap, c) = (row % 11, if Some(row) == odd { 0 } else { 1 + row % 3 }, row % 5);
        format!("{},{b},{c},{}\n", b + gap, (gap + c + row % 7) / 5)
    };
    format!("a,b,c,grade\n{}", (0..rows).map(row).collect::<String>())
}

#[test]
fn a_term_without_a_value_is_blamed_on_its_line() {
    let formula = "--formula log(a-b)+c";
    let folder = Folder::with(&[("good.csv", &gaps(100, None)), ("bad.csv", &gaps(100, Some(50)))]);
    folder.fails(&format!("fit bad.csv {formula} -o model.json"), 1, &["bad.csv, line 52: log"]);
    folder.fails(&format!("compare bad.csv --models linear {formula}"), 1, &["line 52: log"]);
    folder.succeeds(&format!("fit good.csv {formula} -o model.json"));
    folder.write("long.csv", gaps(70_000, Some(69_000)));
    folder.fails("predict model.json long.csv -o out.csv", 1, &["long.csv, line 69002: log"]);
}

#[test]
fn a_report_leaves_out_the_features_that_a_formula_ties_together() {
    let folder = Folder::with(&[("items.csv", &gaps(100, None))]);
    folder.succeeds("fit items.csv --formula log(a-b)+c -o model.json");
    let said = folder.succeeds("report model.json items.csv -o page.html").err;
    assert!(said.contains("importances leave out \"a\", \"b\""), "{said}");
    assert!(folder.read("page.html").contains("These are 1 of 3 features"));
}
