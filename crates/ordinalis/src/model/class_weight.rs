//! Weights for whole grades.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::{Error, Result, ensure_setting, quoted};
use crate::data::Scale;
use crate::evidence::Observed;

/// A factor on the weight of every item of a grade. The probabilities are then those of a world in
/// which the grades are that much more common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Value", try_from = "Value")]
#[non_exhaustive]
pub enum ClassWeight {
    /// Every grade that occurs weighs the same in all, and the total stays as it was.
    Balanced,
    /// Factors above zero, by the grades' labels. A grade that is not named has 1.
    ByLabel(Vec<(String, f64)>),
}

impl From<ClassWeight> for Value {
    fn from(weight: ClassWeight) -> Self {
        match weight {
            ClassWeight::Balanced => "balanced".into(),
            ClassWeight::ByLabel(factors) => factors
                .into_iter()
                .map(|(label, factor)| (label, factor.into()))
                .collect::<Map<_, _>>()
                .into(),
        }
    }
}

impl TryFrom<Value> for ClassWeight {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        if value == "balanced" {
            return Ok(Self::Balanced);
        }
        let factor = |(label, factor): (&String, &Value)| Some((label.clone(), factor.as_f64()?));
        let factors = value.as_object().and_then(|all| all.iter().map(factor).collect());
        factors.map(Self::ByLabel).ok_or("expected \"balanced\" or a number for each label")
    }
}

impl ClassWeight {
    /// Each grade's factor.
    pub(super) fn factors(&self, observed: &[Observed], scale: Option<&Scale>) -> Result<Vec<f64>> {
        let scale = scale.ok_or_else(|| {
            Error::setting("class_weight weighs grades, and there are only votes")
                .with_hint("grade a few items, or leave it out")
        })?;
        match self {
            Self::Balanced => Ok(balancing(observed, scale.len())),
            Self::ByLabel(given) => by_position(given, scale),
        }
    }
}

fn balancing(observed: &[Observed], grades: usize) -> Vec<f64> {
    let mut mass = vec![0.0; grades];
    for one in observed {
        let own = &mut mass[one.span.low.into()..=one.span.high.into()];
        let share = one.weight / own.len() as f64;
        own.iter_mut().for_each(|mass| *mass += share);
    }
    let even = mass.iter().sum::<f64>() / mass.iter().filter(|&&mass| mass > 0.0).count() as f64;
    mass.into_iter().map(|mass| even / mass).collect()
}

fn by_position(given: &[(String, f64)], scale: &Scale) -> Result<Vec<f64>> {
    let (position_of, mut factors) = (scale.matcher(), vec![None; scale.len()]);
    for (label, factor) in given {
        let name = format!("the class_weight of {}", quoted(label));
        ensure_setting(factor.is_finite() && *factor > 0.0, &name, "above 0")?;
        let position = position_of(label).ok_or_else(|| {
            Error::setting(format!("class_weight names {}, which is not a grade", quoted(label)))
                .with_hint(format!("the scale is {scale}"))
        })?;
        ensure_setting(
            factors[usize::from(position)].replace(*factor).is_none(),
            &name,
            "given once",
        )?;
    }
    Ok(factors.into_iter().map(|factor| factor.unwrap_or(1.0)).collect())
}
