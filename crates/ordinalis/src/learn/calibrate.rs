//! Probabilities for a score that no likelihood trained, or that saw too much of its own grades.

use serde::{Deserialize, Serialize};

use super::encoding::{Encoding, Part, Term};
use super::linear::Solver;
use super::{Forecast, Penalty};
use crate::data::{Feature, Features, Numbers, Span};
use crate::error::Result;
use crate::evidence::{Cumulative, Evidence, Observed, VoteSettings};
use crate::num::newton::Stop;
use crate::progress::Progress;

/// A cumulative link on one raw score: the latent score is `slope * raw`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub(crate) slope: f64,
    pub(crate) cumulative: Cumulative,
}

impl Calibration {
    /// Fits the slope and thresholds to observations whose items index `raw`. For honest
    /// probabilities, each raw score must come from a model that did not see that item's grade.
    pub(crate) fn fit(
        raw: &[f64],
        observed: &[Observed],
        grades: usize,
        progress: &Progress,
    ) -> Result<Self> {
        /// A prior spread of 6 for the latent score's own spread: it only keeps separated grades finite.
        const PENALTY: f64 = 1.0 / 36.0;

        let (raw, observed) = with_unseen_grades(raw, observed, grades);
        let count = raw.len() as f64;
        let centre = raw.iter().sum::<f64>() / count;
        let spread = (raw.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / count).sqrt();
        let scale = if spread > 1e-9 * centre.abs() { 1.0 / spread } else { 0.0 };
        let solver = Solver {
            encoding: &Encoding {
                terms: vec![Term { feature: 0, part: Part::Value, centre, scale }],
            },
            evidence: &Evidence::new(raw.len(), grades, observed, std::iter::empty()),
            features: &Features {
                rows: raw.len(),
                columns: vec![Feature::Number(Numbers::new(&raw))],
                matrix: Some(&raw),
            },
            votes: VoteSettings::default(),
            stop: Stop::ROUGH,
            progress: &progress.nested(),
        };
        let solution = solver.penalised(Penalty::Fixed(PENALTY))?;
        // Held-out scores without signal lean slightly against the grades; the model never should.
        if solution.weights[0] < 0.0 {
            let flat = Solver { encoding: &Encoding { terms: Vec::new() }, ..solver }
                .penalised(Penalty::Fixed(PENALTY))?;
            return Ok(Self { slope: 0.0, cumulative: flat.cumulative });
        }
        let slope = solution.weights[0] * scale;
        Ok(Self { slope, cumulative: solution.cumulative.shifted(slope * centre) })
    }

    pub(crate) fn forecast(&self, mut raw: Vec<f64>) -> Forecast {
        raw.iter_mut().for_each(|score| *score *= self.slope);
        Forecast::of_scores(raw, &self.cumulative)
    }

    /// The same probabilities, for a learner whose raw score is the one to show.
    pub(crate) fn forecast_of_raw(&self, raw: Vec<f64>) -> Forecast {
        let probabilities = self.forecast(raw.clone()).probabilities();
        Forecast {
            scores: raw,
            ..Forecast::of_probabilities(probabilities, self.cumulative.grades)
        }
    }
}

/// One score for each observation, and a fraction of an observation for each grade that has none,
/// so that no grade of the scale is called impossible.
fn with_unseen_grades(
    raw: &[f64],
    observed: &[Observed],
    grades: usize,
) -> (Vec<f64>, Vec<Observed>) {
    let mut scores: Vec<f64> = observed.iter().map(|one| raw[one.item as usize]).collect();
    let mut observed: Vec<Observed> =
        observed.iter().zip(0..).map(|(one, item)| Observed { item, ..*one }).collect();
    let mut mass = vec![0.0; grades];
    for one in observed.iter().filter(|one| one.span.is_exact()) {
        mass[usize::from(one.span.low)] += one.weight;
    }
    let unseen = mass.iter().filter(|&&mass| mass == 0.0).count();
    if unseen > 0 {
        // Such a grade sits among the sorted scores where it sits among the sorted grades.
        let mut sorted = scores.clone();
        sorted.sort_by(f64::total_cmp);
        let total = observed.iter().map(|one| one.weight).sum::<f64>();
        let weight = 0.5 * (total / observed.len() as f64).min(1.0) / unseen as f64;
        for grade in (0..grades as u16).filter(|&grade| mass[usize::from(grade)] == 0.0) {
            let share = mass[..grade.into()].iter().sum::<f64>() / total;
            observed.push(Observed::new(scores.len() as u32, Span::exact(grade), weight));
            scores.push(sorted[(share * (sorted.len() - 1) as f64).round() as usize]);
        }
    }
    (scores, observed)
}
