//! The summary's figures and text on random effects.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::base::{
    Error, InferenceRow, InferenceTable, Result, decimal, printable, quoted, text_table,
};
use crate::features::Schema;
use crate::learn::linear::random::Spread;
use crate::learn::linear::{LinearFit, LinearModel};
use crate::num::normal_reach;

#[derive(Serialize)]
pub(super) struct RandomSummary {
    /// Where that is the only random effect.
    random_intercept: Option<RandomIntercept>,
    random_effects: Vec<RandomEffect>,
    random_correlations: Vec<Correlation>,
    group_effects: Vec<GroupEffect>,
}

#[derive(Serialize)]
struct RandomIntercept {
    column: String,
    std_dev: f64,
    std_error: Option<f64>,
    quadrature: usize,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    name: String,
    effect: f64,
    std_dev: f64,
}

#[derive(Serialize)]
struct RandomEffect {
    grouping: String,
    groups: usize,
    term: String,
    std_dev: f64,
    #[serde(flatten)]
    uncertainty: ErrorAndInterval,
    singular: bool,
}

#[derive(Serialize)]
struct Correlation {
    grouping: String,
    term: String,
    other: String,
    correlation: f64,
    #[serde(flatten)]
    uncertainty: ErrorAndInterval,
}

/// All are withheld from a singular fit, whose estimates are far from normal.
#[derive(Clone, Copy, Serialize)]
struct ErrorAndInterval {
    std_error: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
}

#[derive(Serialize)]
struct GroupEffect {
    grouping: String,
    group: String,
    term: String,
    effect: f64,
    std_dev: f64,
}

impl RandomSummary {
    pub(super) fn new(model: &LinearFit, schema: &Schema) -> Self {
        let covariance = model.groups.as_ref().and_then(|_| model.uncertainty.covariance());
        let error = |spread: &Spread| Some(covariance.as_ref()?.variance(&spread.gradient).sqrt());
        let (spreads, mut random_effects, mut random_correlations) =
            (model.spreads(), Vec::new(), Vec::new());
        for spread in &spreads {
            let Spread { block, value, is_singular, .. } = *spread;
            let std_error = error(spread).filter(|_| !is_singular);
            // Wald's interval for the logarithm, or for Fisher's z, whose ends are then possible values.
            let [low, high] = [-1.0, 1.0].map(|side| {
                let half = side
                    * normal_reach(model.confidence)
                    * std_error.filter(|_| model.penalty == Some(0.0))?;
                let end = match spread.earlier {
                    None => value * (half / value).exp(),
                    Some(_) => (value.atanh() + half / (1.0 - value * value)).tanh(),
                };
                end.is_finite().then_some(end)
            });
            let (grouping, term, uncertainty) = (
                block.name(schema),
                spread.effect.clone(),
                ErrorAndInterval { std_error, low, high },
            );
            match spread.earlier.clone() {
                None => {
                    let groups = block.groups.len();
                    random_effects.push(RandomEffect {
                        grouping,
                        groups,
                        term,
                        std_dev: value,
                        uncertainty,
                        singular: is_singular,
                    });
                }
                Some(other) => random_correlations.push(Correlation {
                    grouping,
                    term,
                    other,
                    correlation: value,
                    uncertainty,
                }),
            }
        }
        let group_effects = group_effects(model, schema);
        let lone = model.groups.as_ref().and_then(|groups| groups.lone_intercept());
        let random_intercept = lone.map(|block| RandomIntercept {
            column: block.name(schema),
            std_dev: spreads[0].value,
            std_error: error(&spreads[0]),
            quadrature: model.shape.grading.quadrature.unwrap_or(1),
            groups: Vec::from_iter(group_effects.iter().map(|one| Group {
                name: one.group.clone(),
                effect: one.effect,
                std_dev: one.std_dev,
            })),
        });
        Self { random_intercept, random_effects, random_correlations, group_effects }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.random_effects.is_empty()
    }

    /// Who the groups are, in one line.
    pub(super) fn groups(&self) -> Option<String> {
        let mut sizes = Vec::new();
        for one in &self.random_effects {
            let size = format!("{} in {}", one.groups, quoted(&one.grouping));
            sizes.extend((!sizes.contains(&size)).then_some(size));
        }
        let several =
            (!self.is_empty()).then(|| format!("{}; Laplace's approximation", sizes.join(", ")));
        self.random_intercept.as_ref().map(ToString::to_string).or(several)
    }

    /// The spreads and the correlations, unless the line on the groups has them.
    pub(super) fn table_rows(&self) -> impl Iterator<Item = InferenceRow> {
        let spreads = self.random_effects.iter().filter(|_| self.random_intercept.is_none());
        let spreads =
            spreads.map(|one| one.uncertainty.row(format!("spread: {}", one.label()), one.std_dev));
        let correlations = self.random_correlations.iter();
        spreads.chain(correlations.map(|one| {
            one.uncertainty.row(format!("correlation: {}", one.label()), one.correlation)
        }))
    }

    /// `interval` is the title of that column.
    pub(super) fn write_tables(&self, f: &mut Formatter<'_>, interval: &str) -> fmt::Result {
        if self.random_intercept.is_some() {
            return Ok(());
        }
        let spreads =
            self.random_effects.iter().map(|one| one.uncertainty.cells(one.label(), one.std_dev));
        let correlations = self
            .random_correlations
            .iter()
            .map(|one| one.uncertainty.cells(one.label(), one.correlation));
        let tables: [(_, _, Vec<_>); 2] = [
            ("Random effect", "spread", spreads.collect()),
            ("Random effects", "correlation", correlations.collect()),
        ];
        for (title, figure, rows) in tables.into_iter().filter(|(.., rows)| !rows.is_empty()) {
            let shown = rows.iter().map(Vec::len).max().unwrap_or(0);
            writeln!(
                f,
                "\n{}",
                text_table(&[title, figure, "std. error", interval][..shown], rows)
            )?;
        }
        Ok(())
    }
}

impl LinearModel<'_> {
    /// Each group's estimate of each of its random effects.
    pub fn group_effects(&self) -> Result<InferenceTable> {
        if self.fit.groups.is_none() {
            return Err(Error::setting("this model has no random effects")
                .with_hint("fit it with a term such as (1 | group) in its formula"));
        }
        let row = |GroupEffect { grouping, group, term, effect, std_dev }| InferenceRow {
            labels: vec![grouping, group, term],
            estimate: Some(effect),
            std_error: Some(std_dev),
            ..InferenceRow::default()
        };
        Ok(InferenceTable {
            title: "The groups' effects on the score".to_owned(),
            keys: ["grouping", "group", "term"].map(str::to_owned).into(),
            rows: group_effects(self.fit, self.schema).into_iter().map(row).collect(),
            confidence: self.fit.confidence,
            notes: vec![
                "They are conditional modes, whose errors take all parameters as known. With few groups those are too small.".to_owned(),
            ],
        })
    }
}

fn group_effects(model: &LinearFit, schema: &Schema) -> Vec<GroupEffect> {
    let mut rows = Vec::new();
    if let Some(groups) = &model.groups {
        for block in &groups.blocks {
            let (grouping, terms) = (block.name(schema), block.effect_names(&groups.expansion));
            for (group, estimates) in block.labels(schema).zip(block.estimates()) {
                rows.extend(terms.iter().zip(estimates).map(|(term, [effect, std_dev])| {
                    GroupEffect {
                        grouping: grouping.clone(),
                        group: group.clone(),
                        term: term.clone(),
                        effect,
                        std_dev,
                    }
                }));
            }
        }
    }
    rows
}

impl RandomEffect {
    fn label(&self) -> String {
        format!(
            "{} | {}{}",
            self.term,
            self.grouping,
            if self.singular { " (singular)" } else { "" }
        )
    }
}

impl Correlation {
    fn label(&self) -> String {
        format!("{}, {} | {}", self.other, self.term, self.grouping)
    }
}

impl ErrorAndInterval {
    fn row(&self, label: String, estimate: f64) -> InferenceRow {
        let (Self { std_error, low, high }, estimate) = (*self, Some(estimate));
        InferenceRow {
            labels: vec![label],
            estimate,
            std_error,
            p_value: None,
            low,
            high,
            is_log_odds: false,
        }
    }

    fn cells(&self, name: String, estimate: f64) -> Vec<String> {
        let high = self.high.map_or("no bound".into(), decimal);
        let interval = self.low.map(|low| format!("{} to {high}", decimal(low)));
        [name, decimal(estimate)]
            .into_iter()
            .chain(self.std_error.map(decimal))
            .chain(interval)
            .collect()
    }
}

impl Display for RandomIntercept {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let column = quoted(&self.column);
        write!(
            f,
            "{} in {}, whose intercepts have a spread of {}",
            self.groups.len(),
            printable(&column),
            decimal(self.std_dev)
        )?;
        self.std_error
            .iter()
            .try_for_each(|error| write!(f, " (std. error {})", decimal(*error)))?;
        match self.quadrature {
            1 => write!(f, "; Laplace's approximation"),
            points => write!(f, "; quadrature on {points} points"),
        }
    }
}
