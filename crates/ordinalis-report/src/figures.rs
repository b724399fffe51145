//! Numbers and users' text as a page spells them.

use ordinalis::printable;

/// What stands for a figure that is undefined.
pub(crate) const UNDEFINED: &str = "–";

/// About three significant digits.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-3..1e6 => fixed(value, (2.0 - size.log10().floor()).max(0.0) as usize),
        size if size.is_finite() => format!("{value:.1e}").replace('-', "−"),
        _ => UNDEFINED.to_owned(),
    }
}

pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let is_negative = value < 0.0 && digits.contains(|digit| ('1'..='9').contains(&digit));
    if is_negative { format!("−{digits}") } else { digits }
}

pub(crate) fn metric(value: Option<f64>) -> String {
    value.map_or(UNDEFINED.to_owned(), |value| fixed(value, 3))
}

pub(crate) fn signed(value: f64, decimals: usize) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, fixed(value, decimals))
}

pub(crate) fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "<1%".to_owned() } else { format!("{:.0}%", 100.0 * share) }
}

pub(crate) fn p_value(p: Option<f64>) -> String {
    if p.is_some_and(|p| p < 1e-3) { "<0.001".to_owned() } else { metric(p) }
}

/// A count, or a sum of weights, with commas between its thousands.
pub(crate) fn count(value: f64) -> String {
    if (value.fract() != 0.0 && value < 100.0) || value > 1e15 {
        return number(value);
    }
    let digits = format!("{value:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// "1 item", "1,200 items".
pub(crate) fn counted(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(value as f64), if value == 1 { "" } else { "s" })
}

/// A user's text on one line, cut short if it is long.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 240;

    let end = text.char_indices().nth(LONGEST).map_or(text.len(), |(end, _)| end);
    let words: Vec<&str> = text[..end].split_whitespace().collect();
    format!("{}{}", printable(&words.join(" ")), if end < text.len() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_zero_has_no_sign() {
        assert_eq!(
            [0.04567, -12.34, 4321.0, 2e-7].map(number),
            ["0.0457", "−12.3", "4321", "2.0e−7"]
        );
        assert_eq!([0.0, 0.25, 1_234_567.0].map(count), ["0", "0.250", "1,234,567"]);
        assert_eq!(metric(Some(-1e-17)), "0.000");
        assert_eq!(excerpt("two\r\n lines\u{1b}"), "two lines\\u{1b}");
        assert_eq!(excerpt(&"é".repeat(999)).chars().count(), 241);
    }
}
