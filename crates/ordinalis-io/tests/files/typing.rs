//! What becomes of the cells of one column.

use ordinalis::{Result, Scale};
use ordinalis_io::{ColumnType, DateOrder, DecimalMark, ReadOptions};

use crate::common::{Read, assert_error, open, options, read_with};

/// A file with these cells, which have `|` between them, in its column `x`.
fn file(cells: &str, delimiter: char) -> String {
    let rows = cells.split('|').map(|cell| format!("item{delimiter}\"{cell}\"\n"));
    format!("id{delimiter}x\n{}", rows.collect::<String>())
}

fn column_with(cells: &str, delimiter: char, options: &ReadOptions) -> Result<(String, String)> {
    let Read { rows, notices } = read_with(file(cells, delimiter), options)?;
    Ok((rows[1..].join("|").replace("item|", ""), notices))
}

fn column(cells: &str) -> Result<(String, String)> {
    column_with(cells, ',', &ReadOptions::default())
}

fn declared(cells: &str, column_type: ColumnType) -> Result<String> {
    let mut reader = open(file(cells, ','), &ReadOptions::default())?;
    reader.read_as("x", column_type)?;
    Ok(crate::common::rows(&reader.read_all()?)[1..].join("|").replace("item|", ""))
}

fn counting(to: usize, unit: &str) -> String {
    (1..=to).map(|number| format!("{number}{unit}")).collect::<Vec<_>>().join("|")
}

#[test]
fn numbers_in_any_spelling() {
    for (cells, expected) in [
        ("3|3.0|+3| 3 |03|3e0|.3E1", "3|3|3|3|3|3|3"),
        ("1,234.5|1 234.5|1'234.5|\u{2212}2", "1234.5|1234.5|1234.5|-2"),
        ("1.234,5|1\u{a0}234,5|2,5|1.234", "1234.5|1234.5|2.5|1234"),
        ("$1.50|-$2|3 €|12.5%", "1.5|-2|3|0.125"),
        ("TRUE|false|True|NA", "1|0|1|"),
        ("1|NA|n/a|NaN|#N/A|NULL|<NA>|?|.|-|\\N", "1||||||||||"),
    ] {
        assert_eq!(column(cells).unwrap().0, expected);
    }
}

#[test]
fn an_ambiguous_mark_is_asked_for() {
    assert_error(column("1,234|5"), &["line 2", "\"1,234\"", "--decimal"]);
    assert_error(column_with("5|1.234", ';', &ReadOptions::default()), &["line 3", "--decimal"]);
    assert_error(column("1.5|2.5|3,5"), &["line 4", "another decimal mark"]);
    for (mark, expected) in [(DecimalMark::Point, "1234|5"), (DecimalMark::Comma, "1.234|5")] {
        let options = options(|it| it.decimal = Some(mark));
        assert_eq!(column_with("1,234|5", ',', &options).unwrap().0, expected);
    }
}

#[test]
fn dates_are_the_days_of_a_spreadsheet() {
    let ways = "2024-01-31|2024/01/31|31.01.2024|31/01/2024|31 January 2024|Jan 31, 2024|31-Jan-24";
    assert_eq!(column(ways).unwrap().0, ["45322"; 7].join("|"));
    assert_eq!(column("02/01/2024|1/31/24").unwrap().0, "45323|45322");
    let times = "2024-01-31 18:00|2024-01-31T18:00:00Z|2024-01-31T20:00:00+02:00|1/31/2024 6:00 PM";
    assert_eq!(column(times).unwrap().0, ["45322.75"; 4].join("|"));
    assert_eq!(column("1.2.10|1.3.11").unwrap().0, "1.2.10|1.3.11");
}

#[test]
fn an_ambiguous_date_is_asked_for() {
    assert_error(column("01/01/2024|01/02/2024"), &["line 3", "--dates"]);
    assert_error(column("31/01/2024|01/31/2024"), &["line 3", "another order"]);
    assert_error(column("2024-01-31|2024-02-01|2024-02-30"), &["line 4", "not a date"]);
    for (order, expected) in [(DateOrder::DayFirst, "45323"), (DateOrder::MonthFirst, "45293")] {
        let options = options(|it| it.dates = Some(order));
        assert_eq!(column_with("01/02/2024", ',', &options).unwrap().0, expected);
    }
}

#[test]
fn a_stray_word_among_numbers_is_an_error() {
    for stray in ["many", "about 5", "#DIV/0!", "None", "(5)", "5-", "<5", "５"] {
        assert_error(
            column(&format!("1|2|{stray}|4")),
            &["line 4, column \"x\"", stray, "--categorical"],
        );
    }
    let mostly_words = format!("{}|{}", counting(13, ""), ["unknown"; 40].join("|"));
    assert_error(column(&mostly_words), &["line 15", "\"unknown\""]);
    assert_error(declared("high", ColumnType::Number), &["line 2", "\"high\" is not a number"]);
}

#[test]
fn categories_that_may_be_meant_otherwise_have_a_notice() {
    for (cells, part) in [
        ("2|3|4|more|more", "mixes numbers with words such as \"more\""),
        ("64 GB|128 GB|64 GB", "has units, as in \"64 GB\""),
        ("glass|steel|Glass", "both \"glass\" and \"Glass\""),
        ("glass|steel|glass.", "both \"glass\" and \"glass.\""),
        ("ｇlass|glass", "both"),
    ] {
        let (read, notices) = column(cells).unwrap();
        assert!(read == cells && notices.contains(part), "{read}: {notices}");
    }
    for plain in ["None|NA|EU", "+|-|++", "4G|5G", &counting(20, "A")] {
        assert_eq!(column(plain).unwrap(), (plain.to_owned(), String::new()));
    }
}

#[test]
fn measurements_with_units_are_refused() {
    assert_error(column(&counting(13, " kg")), &["line 2", "\"1 kg\"", "unit"]);
}

#[test]
fn declared_columns_keep_what_their_role_needs() {
    let cells = "007|3.0|1.10|NA|None";
    let scale = Scale::new(["na", "some"]).unwrap();
    for (column_type, expected) in [
        (ColumnType::Text, cells),
        (ColumnType::Category, "007|3|1.10|NA|None"),
        (ColumnType::Grade(None), "007|3|1.10||None"),
        (ColumnType::Grade(Some(scale)), "007|3|1.10|NA|None"),
    ] {
        assert_eq!(declared(cells, column_type).unwrap(), expected);
    }
    assert_eq!(declared("2,5|3,0|1,5e3|a,b", ColumnType::Category).unwrap(), "2.5|3|1500|a,b");
}

#[test]
fn durations_and_times_of_day_are_days() {
    let column = |cells| column(cells).unwrap().0;
    assert_eq!(column("06:00|NA|6:00 PM"), "0.25||0.75");
    assert_eq!(column("36:00:00|-01:30:00|1 day|-2 days +12:00:00"), "1.5|-0.0625|1|-1.5");
    for unclear in ["16:9|4:3", "20:30|1:02:10", "59:30|12:30", "1 day|1 week"] {
        assert_eq!(column(unclear), unclear);
    }
    assert_eq!(column("2024-01-31 06:00:00+00|2024-01-31 03:00:00-03"), "45322.25|45322.25");
}
