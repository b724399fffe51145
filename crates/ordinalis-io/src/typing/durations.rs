//! Durations and times of day as numbers of days, as in a spreadsheet.

use chrono::NaiveTime;

use super::Cells;
use super::meaning::{Meaning, is_missing};

/// The meaning of each word, if the column holds durations or times of day and nothing else.
pub(super) fn meanings(cells: &Cells) -> Option<Vec<Meaning>> {
    let meaning = |word: &str| match is_missing(word) {
        true => Some(Meaning::Missing),
        false => days(word).map(|days| Meaning::Number([Some(days); 2])),
    };
    let meanings: Vec<_> = cells.words.iter().map(|word| meaning(word)).collect::<Option<_>>()?;
    // Beside 1:02:10, 20:30 may be minutes and seconds.
    let has = |colons| cells.words.iter().any(|word| word.matches(':').count() == colons);
    let is_alone = !(has(1) && has(2)) && cells.numbers.iter().all(|number| number.is_nan());
    is_alone.then_some(meanings)
}

/// Reads `06:30`, `36:00:00.5`, `2 days` and `-2 days +12:00:00`, as pandas and PostgreSQL write them.
fn days(cell: &str) -> Option<f64> {
    let Some((whole, rest)) = cell.split_once(" day") else { return clock(cell) };
    let rest = rest.strip_prefix('s').unwrap_or(rest);
    let part = if rest.is_empty() { 0.0 } else { clock(rest.trim_start_matches([',', ' ']))? };
    Some(f64::from(whole.parse::<i32>().ok()?) + part)
}

fn clock(text: &str) -> Option<f64> {
    let of_day = |text: &str, formats: &[&str]| {
        let time = formats.iter().find_map(|format| NaiveTime::parse_from_str(text, format).ok());
        Some((time? - NaiveTime::MIN).as_seconds_f64())
    };
    let (hours, rest) = text.split_once(':')?;
    // This keeps ratios and scores, such as 16:9, from being times.
    rest.get(..2)?.parse::<u8>().ok()?;
    let seconds = of_day(text, &["%H:%M", "%I:%M %p", "%I:%M:%S %p"]).or_else(|| {
        let within_hour = of_day(&format!("0:{rest}"), &["%H:%M:%S%.f"])?;
        let sign = if hours.starts_with('-') { -1.0 } else { 1.0 };
        Some(3600.0 * f64::from(hours.parse::<i32>().ok()?) + sign * within_hour)
    });
    Some(seconds? / 86_400.0)
}
