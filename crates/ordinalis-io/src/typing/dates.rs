//! Dates as numbers: days since 30 December 1899, so that a date which a spreadsheet saved without
//! its format is still the same number.

use chrono::{Datelike, FixedOffset, NaiveDate, NaiveTime};

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// It is the first of February.
    DayFirst,
    /// It is the second of January.
    MonthFirst,
}

const EPOCH: NaiveDate = NaiveDate::from_ymd_opt(1899, 12, 30).expect("it is a date");

const EITHER_ORDER: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%B %d %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const TIMES: &[&str] = &["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// What a cell is with the day first and with the month first.
pub(super) fn readings(cell: &str) -> [Option<f64>; 2] {
    if !(6..=48).contains(&cell.len()) || !cell.contains(|c: char| c.is_ascii_digit()) {
        return [None; 2];
    }
    let read = |formats: &[&str]| formats.iter().find_map(|format| days(cell, format));
    read(EITHER_ORDER).map_or_else(|| [read(DAY_FIRST), read(MONTH_FIRST)], |days| [Some(days); 2])
}

fn days(cell: &str, format: &str) -> Option<f64> {
    let (date, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
    // These keep version numbers such as 1.2.10 from being dates.
    if date.year() < 1000 || format.contains('.') && cell.len() - rest.len() < "01.02.24".len() {
        return None;
    }
    Some((date - EPOCH).num_days() as f64 + seconds(rest)? / 86_400.0)
}

/// The seconds since midnight in UTC of what follows a date.
fn seconds(rest: &str) -> Option<f64> {
    if rest.is_empty() {
        return Some(0.0);
    }
    let rest = rest.strip_prefix(['T', ' ', ','])?.trim_start();
    let (time, zone) =
        TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?;
    let offset = |zone: &str| Some(zone.parse::<FixedOffset>().ok()?.local_minus_utc());
    let offset = match zone.trim() {
        "" | "Z" | "UTC" => 0,
        hours if hours.len() == "+00".len() => offset(&format!("{hours}:00"))?,
        zone => offset(zone)?,
    };
    Some((time - NaiveTime::MIN).as_seconds_f64() - f64::from(offset))
}
