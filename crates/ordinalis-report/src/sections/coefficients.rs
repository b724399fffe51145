//! A linear model's coefficients, as its summary has them.

use maud::{Markup, html};
use ordinalis::diagnosis::Diagnosis;
use serde_json::Value;

use crate::figures::{count, number, percent};
use crate::page::wide_card;
use crate::plot::{Axis, Strip, Strips};

const MOST_SHOWN: usize = 30;
/// The plot ends at ratios of about 20,000, so that one wild estimate does not squeeze the others.
const FARTHEST: f64 = 10.0;

struct Term<'a> {
    name: &'a str,
    estimate: f64,
    interval: Option<[f64; 2]>,
}

impl<'a> Term<'a> {
    fn read(term: &'a Value) -> Option<Self> {
        let estimate = term["estimate"].as_f64()?;
        let interval = term["low"].as_f64().zip(term["high"].as_f64()).map(Into::into);
        Some(Self { name: term["name"].as_str()?, estimate, interval })
    }

    /// How clearly it differs from zero or, without an interval, how far.
    fn weight(&self) -> f64 {
        self.estimate.abs() / self.interval.map_or(1.0, |[low, high]| high - low)
    }
}

pub(super) fn coefficients(summary: &Value, diagnosis: &Diagnosis) -> Markup {
    let all = summary["coefficients"].as_array().into_iter().flatten();
    let mut terms: Vec<Term> = all.filter_map(Term::read).collect();
    let total = terms.len();
    if total == 0 {
        return html! {};
    }
    if total > MOST_SHOWN {
        terms.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
        terms.truncate(MOST_SHOWN);
    }
    let as_ratios =
        !diagnosis.bands.is_empty() && summary["coefficients"][0]["odds_ratio"].is_number();
    let ends = terms.iter().flat_map(|term| term.interval.unwrap_or([term.estimate; 2]));
    let axis = match as_ratios {
        true => Axis::ratios(ends.map(|end| end.clamp(-FARTHEST, FARTHEST))),
        false => Axis::around(ends.chain([0.0])),
    };
    let spell = |value: f64| number(if as_ratios { value.exp() } else { value });
    let plot = Strips { axis, rules: vec![0.0] };
    let row = |term: &Term| Strip {
        name: term.name.to_owned(),
        marks: plot.dot(term.estimate, term.interval, false),
        figure: html! {
            (spell(term.estimate))
            @if let Some([low, high]) = term.interval { small.range { (spell(low)) " to " (spell(high)) } }
        },
    };
    let (title, unit, meaning) = match as_ratios {
        true => ("Odds ratios", "odds ratio", "The factor on the odds of a higher grade"),
        false => ("Coefficients", "coefficient", "The change in the score"),
    };
    let mut reading = format!(
        "{meaning} for one more unit of a term, with the others held. Terms to the right of the \
         dashed line raise the grade."
    );
    if terms.iter().any(|term| term.interval.is_some()) {
        reading += &format!(
            " The bars are {} intervals.",
            percent(summary["confidence"].as_f64().unwrap_or(0.95))
        );
    }
    if total > MOST_SHOWN {
        reading += &format!(" These are the {MOST_SHOWN} strongest of {}.", count(total as f64));
    }
    wide_card(title, &reading, plot.draw(unit, terms.iter().map(row)))
}
