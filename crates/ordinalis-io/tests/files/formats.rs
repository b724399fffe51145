//! gzip, JSON Lines, Parquet and workbooks.

use ordinalis_io::{ColumnType, ReadOptions};

use crate::common::{
    CLEAN, assert_clean, assert_error, assert_refused, fixture, gzip, open, options, read,
    read_with, rows,
};

const JSON_LINES: &str = r#"
{"id": "007", "size": 1.5, "kind": "caf\u00e9 crème", "sold": true, "day": "2024-01-31", "grade": 1}
{"grade": 2.5, "id": 8, "size": null, "kind": "tea, iced", "sold": false, "day": "2024-02-01"}

{"id": "x9", "size": "-1234.25"}
{"id": 10, "size": 3, "kind": "café crème", "sold": true, "day": "1999-12-31", "grade": 3.0}
"#;

#[test]
fn every_format_gives_the_same_table_gzipped_or_not() {
    let parquet =
        ["", "-snappy", "-zstd", "-gzip", "-lz4"].map(|codec| format!("items{codec}.parquet"));
    let binary = parquet.iter().map(|name| fixture(name)).chain([fixture("items.xlsx")]);
    for file in binary.chain([CLEAN.into(), JSON_LINES.into()]) {
        assert_eq!(assert_clean(&file), "");
        assert_clean(gzip(file));
    }
    assert_clean([gzip(&CLEAN[..20]), gzip(&CLEAN[20..])].concat());
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    for (file, part) in [
        (gzip(CLEAN), "cannot be read"),
        (fixture("items.parquet"), "Parquet"),
        (fixture("items.xlsx"), "XLSX"),
        (JSON_LINES.into(), "line 6"),
    ] {
        assert_refused(&file[..file.len() - 10], &[part]);
    }
    assert_refused(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", &[".xls", "save it as"]);
}

#[test]
fn json_objects_and_lists_become_columns() {
    let file =
        "{\"a\": {\"b\": 1}, \"v\": null}\n{\"v\": [0.5, null], \"id\": 12345678901234567891}";
    assert_eq!(read(file).rows, ["a.b|v_0|v_1|id", "1|||", "|0.5||12345678901234567891"]);
}

#[test]
fn faults_in_json_lines_have_their_line() {
    for (file, parts) in [
        ("{\"v\": [1, 2]}\n{\"v\": [1]}", ["line 2, column \"v\"", "length 1"]),
        ("{\"x\": 1}\n{\"x\": NaN}", ["line 2", "null"]),
        ("{\"grade\": 1}\n{\"Grade\": 2}", ["line 2", "\"Grade\" is \"grade\""]),
        ("// export\n{\"x\": 1}", ["line 1", "not one JSON object"]),
        ("[{\"x\": 1}, {\"x\": 2}]", ["line 1", "one JSON list"]),
        ("[\n  {\"x\": 1}\n]", ["line 1", "one JSON list"]),
    ] {
        assert_refused(file, &parts);
    }
    let long = format!("{{\"id\": \"{}\"}}\n", "a".repeat(1000)).repeat(9000);
    assert_refused(long + "{\"late\": 1}", &["line 9001", "\"late\""]);
}

#[test]
fn parquet_types_become_numbers_and_text() {
    assert_eq!(
        read(fixture("types.parquet")).rows,
        [
            "id|small|half|money|when|time|key|place.x|place.town|vector_0|vector_1|late_0|late_1",
            "9223372036854775809|-3|0.5|-12.34|45322.75|0.25|00000000-0000-0000-0000-0000000000ff|1|Ghent|0.5|1||",
            "1||-2|0.1||0.5|||||-1|1|2",
        ]
    );
}

#[test]
fn parquet_lists_that_are_no_embedding_can_be_skipped() {
    let without = |names: &[&str]| {
        let mut reader = open(fixture("lists.parquet"), &ReadOptions::default())?;
        names.iter().try_for_each(|name| reader.read_as(name, ColumnType::Skip))?;
        reader.read_all()
    };
    assert_error(without(&["grid"]), &["column \"tags\"", "length 2", "--ignore"]);
    assert_error(without(&["tags"]), &["column \"grid\"", "lists of lists"]);
    assert_eq!(rows(&without(&["TAGS", "grid"]).unwrap()), ["x", "1", "2"]);
}

#[test]
fn a_workbook_laid_out_by_hand() {
    let notices = assert_clean(fixture("laid-out.xlsx"));
    for part in ["the sheet \"Items\"", "header is on line 4", "first is on line 7"] {
        assert!(notices.contains(part), "{notices}");
    }
}

#[test]
fn a_formula_without_a_saved_value_is_refused_where_it_is_read() {
    let name = |name| format!("<c t=\"inlineStr\"><is><t>{name}</t></is></c>");
    let sheet = |cell| {
        let header = format!("<row>{}{}</row>", name("id"), name("x"));
        crate::limits::workbook(&format!("{header}<row><c><v>1</v></c>{cell}</row>"), "")
    };
    let unsaved = sheet("<c><f>A2*2</f><v></v></c>");
    assert_refused(&unsaved, &["line 2, column \"x\"", "without its value", "save it"]);
    let mut reader = open(&unsaved, &ReadOptions::default()).unwrap();
    reader.read_as("x", ColumnType::Skip).unwrap();
    assert_eq!(rows(&reader.read_all().unwrap()), ["id", "1"]);
    assert_eq!(read(sheet("<c t=\"str\"><f>\"\"</f><v></v></c>")).rows, ["id|x", "1|"]);
}

#[test]
fn sheets_are_chosen_by_name() {
    let sheet = |name: &str| {
        read_with(fixture("laid-out.xlsx"), &options(|it| it.sheet = Some(name.into())))
    };
    assert_eq!(sheet("votes").unwrap().rows, ["winner|loser", "8|7", "10|8"]);
    assert_eq!(sheet("Old").unwrap().rows, ["a|b", "1|2"]);
    assert_error(sheet("2024"), &["no sheet \"2024\"", "\"Items\", \"Votes\""]);
    assert_error(sheet("Broken"), &["line 3, column \"x\"", "#DIV/0!"]);
    assert_error(sheet("Summed"), &["line 4", "totals"]);
}
