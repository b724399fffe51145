//! Estimated marginal means of a factor's levels, and the differences between them.

mod family;
mod grid;
mod risks;

pub use family::Adjustment;
pub(crate) use grid::Grid;

use family::{Quantity, Wald, pairs};
use grid::Cell;
use risks::Population;

use super::{LinearFit, LinearModel};
use crate::base::{Error, InferenceRow, InferenceTable, Result, listed, quoted};
use crate::data::{Dataset, by_name, number_label};
use crate::evidence::Family;
use crate::features::{Encoding, FeatureKind, Schema};
use crate::num::along;

const MOST_ROWS: usize = 100_000;

impl LinearModel<'_> {
    /// The mean score at each level of a factor, within each level of another. The model's other
    /// factors are averaged with equal weights, and its numbers are at their means. A factor is a
    /// column of categories, or of two different numbers.
    pub fn marginal_means(&self, column: &str, by: Option<&str>) -> Result<InferenceTable> {
        let study = Study::new(self, column, by)?.on_the_score()?;
        let mut rows = Vec::new();
        for (subgroup, cells) in study.subgroups() {
            let means = study.wald.each(&study.mean_scores(&cells)?);
            let labels = study.levels(study.factor);
            rows.extend(
                means.into_iter().zip(labels).map(|(row, level)| labelled(row, level, &subgroup)),
            );
        }
        let mut notes = study.notes_on_the_score();
        if self.fit.shape.grading.cuts() > 0 {
            notes.push("Zero is the mean of the thresholds.".into());
        }
        let title =
            format!("Estimated marginal means of the score, by {}", study.name(study.factor));
        Ok(study.table(title, &[study.name(study.factor)], rows, notes))
    }

    /// The difference between each pair of [`marginal_means`](Self::marginal_means), the first minus
    /// the second. Tests and intervals are adjusted within each level of `by`.
    pub fn contrasts(
        &self,
        column: &str,
        by: Option<&str>,
        adjustment: Adjustment,
    ) -> Result<InferenceTable> {
        let study = Study::new(self, column, by)?.on_the_score()?;
        study.ensure_few_pairs(1)?;
        let mut rows = Vec::new();
        for (subgroup, cells) in study.subgroups() {
            rows.extend(study.differences(&study.mean_scores(&cells)?, adjustment, &subgroup));
        }
        let notes = [study.notes_on_the_score(), study.note_on(adjustment, "")].concat();
        let title =
            format!("Differences in the score between the levels of {}", study.name(study.factor));
        Ok(study.table(title, &["contrast"], rows, notes))
    }

    /// The difference in `P(grade >= k)` between each pair of a factor's levels, at each cut.
    ///
    /// The probabilities are averaged `over` some items, as if all had one level and then the other;
    /// with `by`, over those that have each of its levels. Without items they are averaged as
    /// [`marginal_means`](Self::marginal_means) are.
    pub fn risk_differences(
        &self,
        column: &str,
        by: Option<&str>,
        adjustment: Adjustment,
        over: Option<&Dataset>,
    ) -> Result<InferenceTable> {
        let (study, grading) = (Study::new(self, column, by)?, &self.fit.shape.grading);
        let scale = self.scale.filter(|_| grading.cuts() > 0).ok_or_else(|| {
            Error::data("this model saw no grades, so it has no probabilities of them")
        })?;
        study.ensure_few_pairs(grading.cuts())?;
        let population = over.map(|data| Population::of(&study, data)).transpose()?;
        let locate = |error| match over {
            Some(data) => data.items.origin().blame(error),
            None => error,
        };
        let mut rows = Vec::new();
        for (subgroup, cells) in study.subgroups() {
            let risks = cells.iter().map(|cell| study.risks(cell, population.as_ref()));
            let risks: Vec<Vec<Quantity>> = risks.collect::<Result<_>>().map_err(locate)?;
            let at_cut = |(cut, &grade): (usize, &u16)| {
                let levels: Vec<Quantity> = risks.iter().map(|level| level[cut].clone()).collect();
                let labels =
                    [&[scale.labels()[usize::from(grade)].clone()], &subgroup[..]].concat();
                study.differences(&levels, adjustment, &labels)
            };
            let by_cut: Vec<_> = grading.present[1..].iter().enumerate().map(at_cut).collect();
            rows.extend(
                (0..by_cut[0].len())
                    .flat_map(|pair| by_cut.iter().map(move |cut| cut[pair].clone())),
            );
        }
        let mut notes = match over {
            Some(_) => vec![
                "Averaged over the given items, as if all had one level and then the other.".into(),
            ],
            None => study.notes_on_the_grid(),
        };
        if self.schema.fields.iter().any(|field| field.is_group) {
            notes.push("The random effects are at zero.".into());
        }
        notes.extend(study.note_on(adjustment, " at each cut"));
        let title = format!(
            "Differences in P(grade >= k) between the levels of {}",
            study.name(study.factor)
        );
        Ok(study.table(title, &["contrast", "at_least"], rows, notes))
    }

    /// The columns that have marginal means, each with its levels' codes or numbers.
    pub(crate) fn factors(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let values = self.fit.findings.grid.iter().flat_map(|grid| &grid.values);
        values.map(Vec::as_slice).enumerate().filter(|(_, values)| values.len() > 1)
    }

    /// How one of a factor's values is spelled.
    pub(crate) fn level_label(&self, feature: usize, value: f64) -> String {
        let field = &self.schema.fields[feature];
        match field.kind {
            FeatureKind::Category => field.levels[value as usize].clone(),
            _ => number_label(value),
        }
    }

    fn factor(&self, name: &str) -> Result<usize> {
        let name_of = |feature: usize| &self.schema.fields[feature].name;
        by_name(name, self.factors().map(|(at, _)| (name_of(at).as_str(), at))).ok_or_else(|| {
            let factors = match listed(self.factors().map(|(at, _)| name_of(at))) {
                factors if factors.is_empty() => "it has none".to_owned(),
                factors => format!("its factors are {factors}"),
            };
            Error::setting(format!("{} is no factor among the model's fixed terms", quoted(name)))
                .with_hint(format!(
                    "{factors}; a column of numbers becomes one in C() of a formula"
                ))
        })
    }
}

/// One factor of a model, within the levels of another.
struct Study<'a> {
    view: &'a LinearModel<'a>,
    model: &'a LinearFit,
    schema: &'a Schema,
    grid: &'a Grid,
    wald: Wald<'a>,
    factor: usize,
    by: Option<usize>,
}

impl<'a> Study<'a> {
    fn new(view: &'a LinearModel, column: &str, by: Option<&str>) -> Result<Self> {
        let (model, schema) = (view.fit, view.schema);
        let refuse =
            |why: &str| Error::data(format!("there are no marginal means or contrasts: {why}"));
        if model.penalty != Some(0.0) {
            return Err(refuse("a penalty biases the estimates")
                .with_hint("fit with penalty=0; if the fit warned of separation, merge the levels that it named"));
        } else if !model.ending.converged {
            return Err(refuse("the fit did not converge"));
        }
        let grid = model.findings.grid.as_ref().ok_or_else(|| {
            refuse("the model has no reference grid")
                .with_hint("fit it with this release, on one machine, and without terms that never differ within a pair")
        })?;
        let covariance = model
            .uncertainty
            .covariance()
            .ok_or_else(|| refuse("the estimates have no covariance"))?;
        let (factor, by) = (view.factor(column)?, by.map(|name| view.factor(name)).transpose()?);
        if by == Some(factor) {
            return Err(Error::setting(format!(
                "{} cannot be compared within its own levels",
                quoted(column)
            )));
        }
        let wald =
            Wald { covariance, degrees: model.errors.degrees(), confidence: model.confidence };
        Ok(Self { view, model, schema, grid, wald, factor, by })
    }

    /// Refuses a factor that only the dispersion reads.
    fn on_the_score(self) -> Result<Self> {
        let shape = &self.model.shape;
        if self.reads(&shape.grading.dispersion, self.factor)
            && !self.reads(&shape.score, self.factor)
        {
            return Err(Error::setting(format!(
                "{} has no term in the score",
                quoted(self.name(self.factor))
            ))
            .with_hint("add it to the formula, or compare its risk differences"));
        }
        Ok(self)
    }

    fn reads(&self, terms: &Encoding, feature: usize) -> bool {
        terms.terms.iter().any(|term| self.model.inputs(term.feature).contains(&feature))
    }

    fn ensure_few_pairs(&self, cuts: usize) -> Result<()> {
        let levels = self.grid.values[self.factor].len();
        let rows =
            levels * (levels - 1) / 2 * cuts * self.by.map_or(1, |by| self.grid.values[by].len());
        if rows > MOST_ROWS {
            return Err(Error::data(format!(
                "these are {rows} differences, and the limit is {MOST_ROWS}"
            ))
            .with_hint("merge levels, or look at the marginal means"));
        }
        Ok(())
    }

    fn name(&self, feature: usize) -> &str {
        &self.schema.fields[feature].name
    }

    fn levels(&self, feature: usize) -> Vec<String> {
        self.grid.values[feature]
            .iter()
            .map(|&value| self.view.level_label(feature, value))
            .collect()
    }

    /// For each level of `by`, its label and the cells of the factor's levels within it.
    fn subgroups(&self) -> Vec<(Vec<String>, Vec<Cell>)> {
        let cells = |within: &[(usize, f64)]| {
            let levels = self.grid.values[self.factor].iter();
            levels.map(|&level| [&[(self.factor, level)], within].concat()).collect()
        };
        let Some(by) = self.by else { return vec![(Vec::new(), cells(&[]))] };
        let levels = self.levels(by).into_iter().zip(&self.grid.values[by]);
        levels.map(|(label, &value)| (vec![label], cells(&[(by, value)]))).collect()
    }

    /// A term's departures sum to zero over the thresholds, so its weight is its mean slope.
    fn mean_scores(&self, cells: &[Cell]) -> Result<Vec<Quantity>> {
        let (shape, aliases) = (&self.model.shape, &self.grid.aliases);
        let cuts = shape.grading.cuts();
        let origin = (0..cuts).map(|cut| (shape.grading.threshold(cut), -1.0 / cuts as f64));
        let mean_score = |cell: &Cell| {
            let mean = |terms| self.grid.mean_terms((self.model, self.schema), cell, terms);
            let gradient: Vec<_> =
                origin.clone().chain(shape.weights().zip(mean(&shape.score)?)).collect();
            let aliased = aliases.at(&mean(&aliases.terms)?);
            Ok(Quantity { value: along(&gradient, &self.model.point), gradient, aliased })
        };
        cells.iter().map(mean_score).collect()
    }

    fn differences(
        &self,
        levels: &[Quantity],
        adjustment: Adjustment,
        more: &[String],
    ) -> Vec<InferenceRow> {
        let names = self.levels(self.factor);
        let rows = self.wald.differences(levels, adjustment).into_iter().zip(pairs(names.len()));
        rows.map(|(row, (a, b))| labelled(row, format!("{} - {}", names[a], names[b]), more))
            .collect()
    }

    fn notes_on_the_grid(&self) -> Vec<String> {
        let others =
            (0..self.grid.values.len()).filter(|&at| at != self.factor && Some(at) != self.by);
        let named = |is_meant: fn(usize) -> bool| {
            listed(
                others
                    .clone()
                    .filter(|&at| is_meant(self.grid.values[at].len()))
                    .map(|at| self.name(at)),
            )
        };
        let notes = [
            ("Averaged with equal weights over the levels of", named(|values| values > 1)),
            ("At the mean of", named(|values| values == 1)),
        ];
        let said = notes.into_iter().filter(|(_, names)| !names.is_empty());
        said.map(|(what, names)| format!("{what} {names}.")).collect()
    }

    fn notes_on_the_score(&self) -> Vec<String> {
        let (mut notes, grading) = (self.notes_on_the_grid(), &self.model.shape.grading);
        if self.reads(&grading.non_parallel, self.factor) {
            notes.push("Slopes that are not parallel are averaged over the thresholds.".into());
        }
        if grading.family == Family::Cumulative && self.model.has_log_odds() {
            notes.push("A difference in the score is the log odds ratio of a higher grade.".into());
        }
        notes
    }

    fn note_on(&self, adjustment: Adjustment, within: &str) -> Vec<String> {
        let how = match adjustment {
            _ if self.grid.values[self.factor].len() == 2 => return Vec::new(),
            Adjustment::Tukey => "Tests and intervals have Tukey's adjustment",
            Adjustment::Holm => "Tests have Holm's adjustment and intervals Bonferroni's",
            Adjustment::None => "Tests and intervals are not adjusted",
        };
        let by = self.by.map(|by| format!(" within each level of {}", quoted(self.name(by))));
        vec![format!("{how} for the pairs{within}{}.", by.unwrap_or_default())]
    }

    fn table(
        &self,
        title: String,
        keys: &[&str],
        rows: Vec<InferenceRow>,
        mut notes: Vec<String>,
    ) -> InferenceTable {
        if rows.iter().any(|row| row.estimate.is_none()) {
            notes.push(
                "What depends on an empty cell or on collinear columns is not estimable.".into(),
            );
        }
        notes.extend(
            self.wald
                .degrees
                .map(|degrees| format!("The design has {degrees} degrees of freedom.")),
        );
        // A column of the user's may be named like one of the table's own.
        let mut names: Vec<String> = Vec::new();
        for key in keys.iter().copied().chain(self.by.map(|by| self.name(by))) {
            let is_figure = InferenceTable::FIGURES.iter().any(|(figure, _)| *figure == key);
            let is_taken = is_figure || names.iter().any(|name| name == key);
            names.push(if is_taken { format!("{key}_level") } else { key.to_owned() });
        }
        InferenceTable { title, keys: names, rows, confidence: self.model.confidence, notes }
    }
}

fn labelled(row: InferenceRow, first: String, more: &[String]) -> InferenceRow {
    InferenceRow { labels: [&[first], more].concat(), ..row }
}
