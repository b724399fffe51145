//! The ways in which one table is saved as text.

use ordinalis_io::{ColumnType, ReadOptions};

use crate::common::{
    CLEAN, assert_clean, assert_error, assert_refused, open, options, read, read_with, rows,
};

fn with_delimiter(delimiter: &str) -> String {
    CLEAN.replace(',', delimiter).replace(&format!("tea{delimiter} "), "tea, ")
}

#[test]
fn a_clean_file_has_no_notice() {
    assert_eq!(assert_clean(CLEAN), "");
}

#[test]
fn any_line_end() {
    for end in ["\r\n", "\r", "\r\r\n", "\n\n", "\n  \n"] {
        assert_clean(CLEAN.replace('\n', end));
    }
    assert_clean(CLEAN.replacen('\n', "\r\n", 2));
    assert_clean(CLEAN.trim_end());
}

#[test]
fn any_usual_delimiter() {
    for delimiter in [";", "\t", "|", ", ", " , ", "; "] {
        assert_clean(with_delimiter(delimiter));
    }
    assert_clean(CLEAN.replace('\n', ",\n"));
    assert_clean(format!("sep=;\n{}", with_delimiter(";")));
    let carets = read_with(with_delimiter("^"), &options(|it| it.delimiter = Some(b'^')));
    assert_eq!(carets.unwrap().rows, read(CLEAN).rows);
}

#[test]
fn commas_inside_cells_do_not_pass_for_the_delimiter() {
    assert_eq!(read("x;y\n1,5;2,5\n3,5;4,5\n").rows, ["x|y", "1.5|2.5", "3.5|4.5"]);
    assert_eq!(read("x;y\na, b, c;1\nd, e, f;2\n").rows, ["x|y", "a, b, c|1", "d, e, f|2"]);
    assert_eq!(read("x y\tz\na b c\t1\nd e f\t2\n").rows, ["x y|z", "a b c|1", "d e f|2"]);
    assert_eq!(read("my x;my y\na b;c d\ne f;g h\n").rows, ["my x|my y", "a b|c d", "e f|g h"]);
    assert_eq!(read("x,y\na;b;c,1\nd;e;f,2\n").rows, ["x|y", "a;b;c|1", "d;e;f|2"]);
    assert_eq!(read("x\n\"1,5\"\n\"2,5\"\n3\n").rows, ["x", "1.5", "2.5", "3"]);
}

#[test]
fn semicolons_with_decimal_commas() {
    let german = with_delimiter(";").replace('.', ",").replace("1234", "1.234");
    assert!(assert_clean(german).contains("decimal comma"));
}

#[test]
fn byte_order_marks_and_encodings() {
    let marked = format!("\u{feff}{CLEAN}");
    assert_clean(&marked);
    assert_clean(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_clean(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert!(assert_clean(encoding_rs::WINDOWS_1252.encode(CLEAN).0).contains("windows-1252"));
    assert_clean(CLEAN.replacen('é', "e\u{301}", 1));
}

#[test]
fn an_encoding_that_cannot_be_seen_is_asked_for() {
    let unmarked: Vec<_> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ascii: Vec<_> = "id,x\na,1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(&unmarked, &["--encoding"]);
    assert_refused(ascii, &["--encoding"]);
    let named = read_with(unmarked, &options(|it| it.encoding = Some("utf-16le".into())));
    assert_eq!(named.unwrap().rows, read(CLEAN).rows);

    let late =
        [format!("x,kind\n{}", "1,tea\n".repeat(200_000)).as_bytes(), b"2,caf\xe9\n"].concat();
    assert_refused(late, &["line 200002", "not UTF-8", "--encoding"]);
}

#[test]
fn titles_and_comments_above_the_header() {
    for above in
        ["Tasting\n\n", "Tasting,,,,,\n,,,,,\n", "Exported,2024-01-31\nBy,me\n", "# a, b, c, d\n"]
    {
        assert!(
            assert_clean(format!("{above}{CLEAN}")).contains("the header is on line"),
            "{above}"
        );
    }
}

#[test]
fn empty_rows_are_skipped_with_a_notice_if_items_follow() {
    assert_eq!(assert_clean(format!("{CLEAN},,,,,\n,,,,,\n\u{1a}")), "");
    assert!(assert_clean(CLEAN.replace("x9", ",,,,,\nx9")).contains("first is on line 4"));
}

#[test]
fn names_match_in_any_case_and_spacing() {
    assert_clean(CLEAN.replace("id,", " ID ,").replace("grade", "Grade\u{a0}"));
    let mut reader = open("Left Votes,x,X\n1,2,3\n", &ReadOptions::default()).unwrap();
    reader.read_rest_as(ColumnType::Skip);
    reader.read_as("left_votes", ColumnType::Number).unwrap();
    reader.read_as("X", ColumnType::Number).unwrap();
    assert_error(reader.read_as("y", ColumnType::Number), &["no column \"y\"", "\"x\", \"X\""]);
    assert_eq!(rows(&reader.read_all().unwrap()), ["left_votes|X", "1|3"]);
    assert_refused("x,x\n1,2\n", &["two columns are named \"x\""]);
}

#[test]
fn row_numbers_of_r_and_pandas_are_no_feature() {
    for name in ["", "\"\"", "Unnamed: 0"] {
        let numbered = read(format!("{name},x,y\n0,5,6\n1,7,8\n"));
        assert_eq!(numbered.rows, ["x|y", "5|6", "7|8"]);
        assert!(numbered.notices.contains("without a name"));
    }
}

#[test]
fn a_last_row_may_have_the_grade_average() {
    assert_eq!(read("grade,x\ngood,1\naverage,2\n").rows, ["grade|x", "good|1", "average|2"]);
}

#[test]
fn quotes_hold_line_ends_and_quotes() {
    let file = "id,x\n\"a\r\nb\",1\n\"say \"\"hi\"\"\",2\n5\" disk,3\n";
    assert_eq!(read(file).rows, ["id|x", "a\nb|1", "say \"hi\"|2", "5\" disk|3"]);
    assert_refused(format!("{file}d,many\n"), &["line 6, column \"x\""]);
}

#[test]
fn a_layout_that_would_shift_or_invent_items_is_refused() {
    for (file, parts) in [
        (CLEAN.replace("\"tea, iced\"", "tea, iced"), ["line 3", "has 7 cells"]),
        (CLEAN.replace("x9,-1234.25,,,,", "x9,-1234.25"), ["line 4", "has 2 cells"]),
        (CLEAN.replace("iced\"", "iced"), ["line 3", "not closed"]),
        (CLEAN.replace("007,", "\"007,"), ["line 2", "not closed"]),
        (format!("{CLEAN}Total,-1229.75,,,,\n"), ["line 6", "totals"]),
        (CLEAN.replacen('\n', "\n,cm,,,,\n", 1), ["line 2", "\"cm\""]),
        ("x,y\n1,2,3\n4,5,6\n".into(), ["line 2", "beyond the last column"]),
        ("5.1,3.5,1.4,2\n4.9,3.0,1.4,1\n".into(), ["line 1", "not the names"]),
        ("\n \n".into(), ["file", "empty"]),
    ] {
        assert_refused(file, &parts);
    }
}

#[test]
fn a_column_s_own_name_comes_before_the_one_that_an_unnamed_column_is_given() {
    for (file, expected) in [(",column 1,x\n0,a,b\n", "a"), (",y,x\n0,a,b\n", "0")] {
        let mut reader = open(file, &ReadOptions::default()).unwrap();
        reader.read_as("column 1", ColumnType::Text).unwrap();
        let table = reader.read_all().unwrap();
        assert_eq!(table.column("column 1").unwrap().label(0).as_deref(), Some(expected));
    }
}
