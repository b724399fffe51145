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
