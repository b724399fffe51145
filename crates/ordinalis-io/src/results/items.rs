//! The tables of `predict`, `fill` and `suggest`.

use std::borrow::Cow;

use ordinalis::{
    Ask, Filled, Model, NORMAL_QUANTILE, Predictions, Ranges, Rater, Result, Scale, Suggestions,
    Table,
};

use super::{numbers, texts};
use crate::{Field, Values};

/// The `id` field: the items' ids or, without an id column, their row numbers counted from 1.
pub fn id_field<'t>(
    items: &'t Table,
    id_column: Option<&str>,
    rows_before: usize,
) -> Result<Field<'t>> {
    let rows = 0..items.rows();
    let values = match id_column.map(|name| items.column(name)).transpose()? {
        Some(ids) => {
            Values::Text(rows.map(|row| ids.label(row).unwrap_or(Cow::Borrowed(""))).collect())
        }
        None => Values::Integers(rows.map(|row| (rows_before + row + 1) as i64).collect()),
    };
    Ok(Field::new("id", values))
}

/// `grade, score, p_<label>...` or, without a scale, `score, rank`. A continuous outcome has
/// its `mean` in place of the probabilities.
pub fn prediction_fields<'s>(
    predictions: &Predictions,
    scale: Option<&'s Scale>,
) -> Result<Vec<Field<'s>>> {
    let score = Field::new("score", Values::Numbers(predictions.scores().to_vec()));
    let Some(scale) = scale else {
        let ranks = predictions.ranks().into_iter().map(|rank| rank as i64).collect();
        return Ok(vec![score, Field::new("rank", Values::Integers(ranks))]);
    };
    let grade = Field::new("grade", Values::Grades(scale, predictions.positions()?));
    if predictions.scale().is_some_and(Scale::is_continuous) {
        return Ok(vec![grade, score, mean_field(predictions)?]);
    }
    let probabilities = predictions.probabilities()?;
    let probability = |(grade, label): (usize, &String)| {
        let values =
            probabilities.iter().skip(grade).step_by(scale.labels().len()).copied().collect();
        Field::new(format!("p_{label}"), Values::Numbers(values))
    };
    Ok([grade, score]
        .into_iter()
        .chain(scale.labels().iter().enumerate().map(probability))
        .collect())
}

/// `grade_low, grade_high`.
pub fn range_fields(ranges: Ranges, scale: &Scale) -> [Field<'_>; 2] {
    [("grade_low", ranges.low), ("grade_high", ranges.high)]
        .map(|(name, ends)| Field::new(name, Values::Grades(scale, ends)))
}

/// `score_from_<feature>..., score_base`, from the contributions of one item after another.
pub fn contribution_fields(contributions: &[f64], model: &Model) -> Vec<Field<'static>> {
    let names = model.features().map(|(name, _)| format!("score_from_{name}"));
    let field = |(at, name): (usize, String)| {
        let values = contributions.iter().skip(at).step_by(model.features().len() + 1);
        Field::new(name, Values::Numbers(values.copied().collect()))
    };
    names.chain(["score_base".to_owned()]).enumerate().map(field).collect()
}

/// `mean`.
pub fn mean_field(predictions: &Predictions) -> Result<Field<'static>> {
    Ok(Field::new("mean", Values::Numbers(predictions.means()?)))
}

/// `quantile_<level>...`.
pub fn quantile_fields(predictions: &Predictions, levels: &[f64]) -> Result<Vec<Field<'static>>> {
    let quantiles = predictions.quantiles(levels)?;
    let field = |(at, level): (usize, &f64)| {
        let values = quantiles.iter().skip(at).step_by(levels.len()).copied().collect();
        Field::new(format!("quantile_{level}"), Values::Numbers(values))
    };
    Ok(levels.iter().enumerate().map(field).collect())
}

/// `low_<label>, high_<label>...`, from the intervals of one item's grades after another's.
pub fn interval_fields(intervals: &[[f64; 2]], scale: Option<&Scale>) -> Vec<Field<'static>> {
    let labels = scale.map_or(&[][..], Scale::labels);
    let of_grade = |(grade, label): (usize, &String)| {
        [(0, "low"), (1, "high")].map(|(end, name)| {
            let ends = intervals.iter().skip(grade).step_by(labels.len()).map(|ends| ends[end]);
            Field::new(format!("{name}_{label}"), Values::Numbers(ends.collect()))
        })
    };
    labels.iter().enumerate().flat_map(of_grade).collect()
}

/// The [`prediction_fields`], and then `score_se, score_low, score_high, group`.
pub fn fill_fields(filled: &Filled) -> Result<Vec<Field<'_>>> {
    let bound = |errors: f64| {
        let scores = filled.predictions.scores().iter().zip(&filled.score_errors);
        Values::Numbers(scores.map(|(score, error)| score + errors * error).collect())
    };
    let groups = filled.groups.iter().map(|group| group.map_or(0, |group| group as i64 + 1));
    let mut fields = prediction_fields(&filled.predictions, filled.predictions.scale())?;
    fields.extend([
        Field::new("score_se", Values::Numbers(filled.score_errors.clone())),
        Field::new("score_low", bound(-NORMAL_QUANTILE)),
        Field::new("score_high", bound(NORMAL_QUANTILE)),
        Field::new("group", Values::Integers(groups.collect())),
    ]);
    Ok(fields)
}

/// A row for each rater. NaN and empty text stand for what was not estimated.
pub fn rater_fields(raters: &[Rater]) -> [Field<'_>; 8] {
    let estimates = |name, of: fn(&Rater) -> Option<f64>| {
        numbers(name, raters, |one| of(one).unwrap_or(f64::NAN))
    };
    [
        texts("name", raters, |one| one.name.clone()),
        numbers("votes", raters, |one| one.votes),
        estimates("reliability", |one| one.reliability),
        estimates("reliability_se", |one| one.reliability_se),
        numbers("ratings", raters, |one| one.ratings),
        estimates("severity", |one| one.severity),
        estimates("severity_se", |one| one.severity_se),
        texts("flag", raters, |one| one.flag.map(|flag| flag.to_string()).unwrap_or_default()),
    ]
}

/// `id`, or `left, right`. `named` gives the ids of some rows of the items.
pub fn suggestion_fields<'v>(
    found: &Suggestions,
    ask: &Ask,
    named: impl Fn(&[usize]) -> Values<'v>,
) -> Vec<Field<'v>> {
    if matches!(ask, Ask::Grades) {
        return vec![Field::new("id", named(&found.items))];
    }
    let (left, right): (Vec<_>, Vec<_>) = found.pairs.iter().copied().unzip();
    vec![Field::new("left", named(&left)), Field::new("right", named(&right))]
}
