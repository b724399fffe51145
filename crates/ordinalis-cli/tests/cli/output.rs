//! The formats of results, and users' text in them.

use ordinalis_io::{ColumnType, ReadOptions, TableReader};

use crate::folder::{Folder, column};

fn cells(folder: &Folder, name: &str) -> Vec<(String, Vec<String>)> {
    let mut reader = TableReader::open(&folder.path(name), &ReadOptions::default()).unwrap();
    reader.read_as("id", ColumnType::Text).unwrap();
    let table = reader.read_all().unwrap();
    let labels = |column: &ordinalis::Column| {
        (0..table.rows()).map(|row| column.label(row).unwrap().into()).collect()
    };
    table.columns().iter().map(|column| (column.name().to_owned(), labels(column))).collect()
}

#[test]
fn every_format_holds_the_same_predictions() {
    let folder = Folder::fitted();
    folder.succeeds("predict model.json test.csv -o out.csv");
    for (name, start) in [
        ("out.tsv", &b"id\t"[..]),
        ("out.jsonl", b"{\"id\":\"P0401\""),
        ("out.PARQUET", b"PAR1"),
        ("out.csv.gz", b"\x1f\x8b"),
    ] {
        assert_eq!(folder.succeeds(&format!("predict model.json test.csv -o {name}")).out, "");
        assert!(std::fs::read(folder.path(name)).unwrap().starts_with(start), "{name}");
        assert_eq!(cells(&folder, name), cells(&folder, "out.csv"), "{name}");
    }
    assert_eq!(folder.succeeds("predict model.json test.csv --json").out, folder.read("out.jsonl"));
    folder.fails("predict model.json test.csv -o out.xlsx", 2, &[".csv"]);
}

#[test]
fn numeric_grades_are_numbers_in_json() {
    let folder = Folder::with(&[("items.csv", "x,grade\n1,1\n2,2.0\n3,1\n4,2\n")]);
    folder.succeeds("fit items.csv --model linear -o model.json");
    assert!(
        folder
            .succeeds("predict model.json items.csv --json")
            .out
            .starts_with("{\"id\":1,\"grade\":1,")
    );
}

#[test]
fn text_is_no_formula_and_steers_no_terminal() {
    let table = "id,x\u{1b}[2J,grade\n=1+1,1,=a\n@SUM(A1),2,b\u{9b}\n-2,3,=a\n+cmd,4,b\u{9b}\n\u{1b}[31m,5,=a\n";
    let folder = Folder::with(&[("items.csv", table)]);
    folder.succeeds("fit items.csv --order =a,b\u{9b} --model linear -o model.json");
    let predicted = folder.succeeds("predict model.json items.csv").out;
    assert_eq!(column(&predicted, "id"), ["'=1+1", "'@SUM(A1)", "-2", "'+cmd", "\\u{1b}[31m"]);
    assert_eq!(column(&predicted, "grade")[0], "'=a");
    folder.write("out.csv", predicted);
    assert_eq!(cells(&folder, "out.csv")[0].1[..4], ["=1+1", "@SUM(A1)", "-2", "+cmd"]);

    let commands = [
        "predict model.json items.csv",
        "evaluate model.json items.csv",
        "summary model.json",
        "fit items.csv -o m",
    ];
    for words in
        commands.into_iter().flat_map(|words| [words.to_owned(), format!("{words} --json")])
    {
        let ran = folder.run(&words, "");
        let printed = ran.out + &ran.err;
        assert!(
            !printed.is_empty() && !printed.contains(|c: char| c.is_control() && c != '\n'),
            "{words}: {printed:?}"
        );
    }
}
