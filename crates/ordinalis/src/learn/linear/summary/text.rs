//! The linear model's summary, for people to read.

use std::fmt::{self, Display, Formatter};

use super::{LinearSummary, Row};
use crate::base::{chance, counted, decimal, filled_table, printable, quoted, text_table};
use crate::learn::linear::inference::TermTest;
use crate::learn::linear::robust::Errors;
use crate::learn::linear::shape::Shape;

impl Display for LinearSummary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_facts(f)?;
        self.write_estimates(f, "Term", &self.coefficients)?;
        if self.terms > self.coefficients.len() {
            writeln!(
                f,
                "and {} of text or sparse columns",
                counted(self.terms - self.coefficients.len(), "weaker term")
            )?;
        }
        self.write_estimates(f, "Dispersion", &self.dispersion)?;
        self.write_thresholds(f)?;
        self.random.write_tables(f, &self.interval_title())?;
        if let Some(reason) = self.untested.filter(|_| self.penalty == Some(0.0)) {
            writeln!(f, "\nThere are no tests or marginal effects: {}.", printable(reason))?;
        }
        self.write_tests(
            f,
            &format!("Does each term matter? ({} tests)", self.test_method),
            self.term_tests,
        )?;
        self.write_tests(
            f,
            &format!("Are the lines parallel? ({} tests)", self.test_method),
            self.parallel_tests,
        )?;
        self.write_tests(f, "Are the lines parallel? (Brant's test)", self.brant_tests)?;
        self.write_advice(f)?;
        self.write_effects(f)
    }
}

impl LinearSummary<'_> {
    fn write_facts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Form:    {}; a positive coefficient raises the grade", self.equation)?;
        writeln!(
            f,
            "Rows:    {} used, {} dropped for missing cells",
            self.rows_used, self.rows_dropped
        )?;
        self.votes.iter().try_for_each(|votes| writeln!(f, "Votes:   {votes}"))?;
        self.random
            .groups()
            .iter()
            .try_for_each(|groups| writeln!(f, "Groups:  {}", printable(groups)))?;
        write!(f, "Fit:     {}", self.ending)?;
        match self.aic.zip(self.bic) {
            Some((aic, bic)) => writeln!(f, "; AIC {aic:.2}, BIC {bic:.2}")?,
            None if self.penalty == Some(0.0) => {
                writeln!(f, "; it is weighted, so there is no AIC")?
            }
            None => {
                let penalty = self.penalty.map_or("fitted".into(), decimal);
                writeln!(f, "\nPenalty: {penalty}, so there are no tests or intervals")?;
            }
        }
        let intervals = if self.intervals == "profile" { "; profile intervals" } else { "" };
        writeln!(f, "Errors:  {}{intervals}", self.describe_errors())
    }

    pub(super) fn describe_errors(&self) -> String {
        match self.standard_errors {
            _ if self.penalty != Some(0.0)
                && self.coefficients.iter().any(|row| row.std_error.is_none()) =>
            {
                "none for text or so many terms".into()
            }
            _ if self.coefficients.iter().any(|row| row.std_error.is_none()) => {
                "none, since the likelihood is flat in some direction".into()
            }
            Errors::Model if self.penalty != Some(0.0) => "the posterior's".into(),
            Errors::Model if self.votes.is_some() => {
                "the model's, which take votes on one item to be independent".into()
            }
            Errors::Model => "the model's, from the observed information".into(),
            Errors::Robust => "robust (the sandwich)".into(),
            Errors::Survey { strata, units, degrees } => format!(
                "design-based, from {units} sampling units{}; t and F on {degrees} degrees of freedom",
                if *strata > 1 { format!(" in {strata} strata") } else { String::new() }
            ),
            Errors::Cluster { column, clusters } => {
                let unit = if !self.random.is_empty() { "group" } else { "item" };
                let by = column.as_deref().map_or(unit.into(), quoted);
                format!(
                    "robust, clustered by {} ({})",
                    printable(&by),
                    counted(*clusters, "cluster")
                )
            }
        }
    }

    pub(super) fn has_long_scale(&self) -> bool {
        self.thresholds.len() > Shape::MOST_CUTS_SHOWN
    }

    fn write_thresholds(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let all = &self.thresholds;
        if !self.has_long_scale() {
            return self.write_estimates(f, "Threshold", all);
        }
        let shown = [1, 3, 5, 7, 9].map(|tenths| all[all.len() * tenths / 10].clone());
        self.write_estimates(f, "Threshold", &shown)?;
        writeln!(
            f,
            "and {} below, between and above them",
            counted(all.len() - shown.len(), "threshold")
        )
    }

    fn interval_title(&self) -> String {
        format!("{}% interval", (1e4 * self.confidence).round() / 100.0)
    }

    /// Leaves out the columns that no row has.
    fn write_estimates(&self, f: &mut Formatter<'_>, title: &str, rows: &[Row]) -> fmt::Result {
        let interval = self.interval_title();
        let statistic = if self.standard_errors.degrees().is_some() { "t" } else { "z" };
        let header =
            [title, "estimate", "std. error", statistic, "p", &interval, "odds ratio", &interval];
        if rows.is_empty() {
            return Ok(());
        }
        let cells = |row: &Row| row.cells().map(Option::unwrap_or_default);
        writeln!(f, "\n{}", filled_table(header, rows.iter().map(cells)))
    }

    fn write_advice(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let terms = &self.not_parallel;
        if terms.is_empty() {
            return Ok(());
        }
        let list =
            serde_json::json!(self.freed.iter().chain(terms).collect::<Vec<_>>()).to_string();
        let is_bare = |term: &&str| term.chars().all(|c| c.is_alphabetic() || "_.:".contains(c));
        let all = || self.freed.iter().chain(terms);
        let typed = match all().all(is_bare) {
            true => all().copied().collect::<Vec<_>>().join(","),
            false => format!("'{}'", list.replace('\'', r"'\''")),
        };
        writeln!(
            f,
            "\nThe lines are not parallel for {}. To free them, fit again with",
            printable(&terms.join(", "))
        )?;
        writeln!(
            f,
            "  --set non_parallel={}\nor, in Python, non_parallel={}",
            printable(&typed),
            printable(&list)
        )
    }

    fn write_effects(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let by_name: Vec<_> = self.marginal_effects.chunk_by(|a, b| a.name == b.name).collect();
        let Some(first) = by_name.first().filter(|_| !self.has_long_scale()) else { return Ok(()) };
        let header: Vec<&str> =
            ["Column"].into_iter().chain(first.iter().map(|one| &*one.grade)).collect();
        let rows = by_name.iter().map(|effects| {
            let cells = effects.iter().map(|one| match one.estimate.zip(one.std_error) {
                Some((effect, error)) => format!("{effect:+.4} ({error:.4})"),
                None => "not estimable".into(),
            });
            [effects[0].name.to_owned()].into_iter().chain(cells).collect()
        });
        let group = if !self.random.is_empty() { ", in a typical group" } else { "" };
        writeln!(f, "\nAverage marginal effects on each grade's probability{group} (std. error)")?;
        writeln!(f, "{}", text_table(&header, rows))
    }

    fn write_tests(&self, f: &mut Formatter<'_>, title: &str, tests: &[TermTest]) -> fmt::Result {
        if tests.is_empty() {
            return Ok(());
        }
        let name = |tested: &TermTest| tested.term.clone().unwrap_or_else(|| "all terms".into());
        writeln!(f, "\n{title}")?;
        let cells = |tested: &TermTest| {
            tested.test.map(|test| {
                let (statistic, degrees) = match self.standard_errors.adjusted_wald(test) {
                    Some([statistic, left]) => (statistic, format!("{}, {left}", test.df)),
                    None => (test.statistic, test.df.to_string()),
                };
                let name = name(tested) + if tested.by_score { " (score test)" } else { "" };
                vec![name, format!("{statistic:.3}"), degrees, chance(test.p_value)]
            })
        };
        let statistic = if self.standard_errors.degrees().is_some() { "F" } else { "chi-squared" };
        let rows: Vec<_> = tests.iter().filter_map(cells).collect();
        if !rows.is_empty() {
            writeln!(f, "{}", text_table(&["Term", statistic, "df", "p"], rows))?;
        }
        let mut failed =
            tests.iter().filter_map(|tested| Some((name(tested), tested.reason.as_ref()?)));
        failed.try_for_each(|(name, reason)| {
            let what = if tests.len() > 1 { format!(" for {name}") } else { String::new() };
            writeln!(f, "Not made{}: {}.", printable(&what), printable(reason))
        })
    }
}

impl Row {
    fn cells(&self) -> [Option<String>; 8] {
        let interval = |low: Option<f64>, high: Option<f64>| {
            let end = |end: Option<f64>| end.map_or("no bound".into(), decimal);
            low.or(high).map(|_| format!("{} to {}", end(low), end(high)))
        };
        [
            Some(self.name.clone()),
            Some(decimal(self.estimate)),
            self.std_error.map(decimal),
            self.z.map(|z| format!("{z:.2}")),
            self.p_value.map(chance),
            interval(self.low, self.high),
            self.odds_ratio.map(decimal),
            interval(self.odds_ratio_low, self.odds_ratio_high),
        ]
    }
}
