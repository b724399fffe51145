//! Estimates with their errors and intervals, as text, Markdown and LaTeX.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{decimal, printable, text_table};

/// The standard errors on each side of a 95% interval.
pub const NORMAL_QUANTILE: f64 = 1.96;

/// A table of coefficients, marginal means or contrasts. It displays as text and serialises as JSON.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InferenceTable {
    /// What the estimates are.
    pub title: String,
    /// The names of the columns that tell the rows apart, such as `contrast`.
    pub keys: Vec<String>,
    /// The estimates.
    pub rows: Vec<InferenceRow>,
    /// The confidence of the intervals.
    pub confidence: f64,
    /// Sentences on how the figures were made.
    pub notes: Vec<String>,
}

/// One estimate. What the data cannot tell is `None`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InferenceRow {
    /// One for each of the table's keys.
    pub labels: Vec<String>,
    /// The estimate.
    pub estimate: Option<f64>,
    /// Its standard error.
    pub std_error: Option<f64>,
    /// Of the test that it is zero.
    pub p_value: Option<f64>,
    /// The low end of its interval.
    pub low: Option<f64>,
    /// The high end of its interval.
    pub high: Option<f64>,
    /// Whether it is the logarithm of an odds ratio.
    #[doc(hidden)]
    pub is_log_odds: bool,
}

type Figure = fn(&InferenceRow) -> Option<f64>;

impl InferenceTable {
    /// The names of the columns of numbers, with the figure that a row has in each.
    #[doc(hidden)]
    pub const FIGURES: [(&str, Figure); 8] = [
        ("estimate", |row| row.estimate),
        ("std_error", |row| row.std_error),
        ("p_value", |row| row.p_value),
        ("low", |row| row.low),
        ("high", |row| row.high),
        ("odds_ratio", |row| row.ratio(row.estimate)),
        ("odds_ratio_low", |row| row.ratio(row.low)),
        ("odds_ratio_high", |row| row.ratio(row.high)),
    ];

    /// Those of [`FIGURES`](Self::FIGURES) that this table has.
    #[doc(hidden)]
    pub fn figures(&self) -> &'static [(&'static str, Figure)] {
        let has_ratios = self.rows.iter().any(|row| row.is_log_odds);
        &Self::FIGURES[..if has_ratios { 8 } else { 5 }]
    }

    /// A pipe table, with its notes below it.
    pub fn to_markdown(&self) -> String {
        let (header, rows) = self.cells(rounded, rounded_chance, markdown_text);
        let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
        let side = |at| if at < self.keys.len() { ":--" } else { "--:" }.to_owned();
        let sides: Vec<String> = (0..header.len()).map(side).collect();
        let table: String =
            [&header, &sides].into_iter().chain(&rows).map(|row| line(row)).collect();
        format!("{table}\n{}\n", markdown_text(&self.caption()))
    }

    /// A `table` environment, which needs the package booktabs.
    pub fn to_latex(&self) -> String {
        let math = |figure: String| format!("${figure}$");
        let number = |value| match rounded(value).split_once('e') {
            Some((digits, power)) => math(format!("{digits} \\times 10^{{{power}}}")),
            None => math(rounded(value)),
        };
        let (header, rows) = self.cells(number, |p| math(rounded_chance(p)), latex_text);
        let line = |cells: &Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let sides = "l".repeat(self.keys.len()) + &"r".repeat(header.len() - self.keys.len());
        format!(
            "\\begin{{table}}\n\\centering\n\\caption{{{}}}\n\\begin{{tabular}}{{{sides}}}\n\\toprule\n{}\
             \\midrule\n{}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n",
            latex_text(&self.caption()),
            line(&header),
            rows.iter().map(line).collect::<String>(),
        )
    }

    fn caption(&self) -> String {
        format!("{}. {}", self.title, self.notes.join(" ")).trim_end().to_owned()
    }

    /// The header and the rows, without the columns that no row has.
    fn cells(
        &self,
        number: impl Fn(f64) -> String,
        chance: impl Fn(f64) -> String,
        text: impl Fn(&str) -> String,
    ) -> (Vec<String>, Vec<Vec<String>>) {
        let interval = |low: Option<f64>, high: Option<f64>| {
            let end = |end: Option<f64>| end.map_or("no bound".into(), &number);
            low.or(high).map(|_| format!("{} to {}", end(low), end(high)))
        };
        let figures = |row: &InferenceRow| {
            [
                Some(row.estimate.map_or("not estimable".into(), &number)),
                row.std_error.map(&number),
                interval(row.low, row.high),
                row.p_value.map(&chance),
                row.ratio(row.estimate).map(&number),
                interval(row.ratio(row.low), row.ratio(row.high)),
            ]
        };
        let all: Vec<_> = self.rows.iter().map(figures).collect();
        let reach = format!("{}% interval", (1e4 * self.confidence).round() / 100.0);
        let names = ["estimate", "std. error", &reach, "p", "odds ratio", &reach];
        let shown = || (0..names.len()).filter(|&at| all.iter().any(|row| row[at].is_some()));
        let header = self.keys.iter().map(String::as_str).chain(shown().map(|at| names[at]));
        let rows = self.rows.iter().zip(&all).map(|(row, figures)| {
            let labels = row.labels.iter().map(|label| text(label));
            labels.chain(shown().map(|at| figures[at].clone().unwrap_or_default())).collect()
        });
        (header.map(&text).collect(), rows.collect())
    }
}

impl InferenceRow {
    fn ratio(&self, logarithm: Option<f64>) -> Option<f64> {
        logarithm.filter(|_| self.is_log_odds).map(f64::exp)
    }
}

impl fmt::Display for InferenceTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (header, rows) = self.cells(decimal, chance, str::to_owned);
        let header: Vec<&str> = header.iter().map(String::as_str).collect();
        writeln!(f, "{}\n{}\n", printable(&self.title), text_table(&header, rows))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", printable(note)))
    }
}

impl Serialize for InferenceTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = |row: &InferenceRow| -> serde_json::Map<_, _> {
            let labels = self.keys.iter().cloned().zip(row.labels.iter().map(|one| one[..].into()));
            let figures =
                self.figures().iter().map(|(name, of)| (name.to_string(), of(row).into()));
            labels.chain(figures).collect()
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("title", &self.title)?;
        map.serialize_entry("confidence", &self.confidence)?;
        map.serialize_entry("rows", &self.rows.iter().map(object).collect::<Vec<_>>())?;
        map.serialize_entry("notes", &self.notes)?;
        map.end()
    }
}

/// A p-value in a table of text.
pub(crate) fn chance(p_value: f64) -> String {
    if p_value < 1e-4 { "<0.0001".to_owned() } else { format!("{p_value:.4}") }
}

/// Three decimals, or three digits where those would hide a figure.
fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 | 0.01..1e5 => format!("{value:.3}"),
        size @ 1e-4..0.01 => format!("{value:.*}", (2.0 - size.log10().floor()) as usize),
        _ => format!("{value:.2e}"),
    }
}

fn rounded_chance(p_value: f64) -> String {
    if p_value < 1e-3 { "<0.001".to_owned() } else { format!("{p_value:.3}") }
}

fn markdown_text(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '^' | '@'
        | '#' => {
            format!("\\{c}")
        }
        _ => c.into(),
    };
    printable(text).chars().map(escape).collect()
}

/// Brackets and stars get braces, since after `\\` they would be read as its arguments.
fn latex_text(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '[' | ']' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        _ => c.into(),
    };
    printable(text).chars().map(escape).collect()
}
