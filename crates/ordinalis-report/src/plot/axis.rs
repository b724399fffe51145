//! From values to places along one side of a plot.

use maud::{Markup, html};

use super::percent;
use crate::figures::{fixed, number};

/// The most ticks, which still fit a phone.
const MOST_TICKS: f64 = 5.0;

#[derive(Clone)]
pub(crate) struct Axis {
    low: f64,
    high: f64,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Just long enough for the finite ones among some values, with round ticks.
    pub(crate) fn over(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let least = (high - low) / MOST_TICKS;
        let unit = 10f64.powf(least.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|times| times * unit).into_iter().find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * unit);
        let decimals = -(step * 1.001).log10().floor().min(0.0) as usize;
        let label = |value: f64| match step {
            1e-5..1e6 => fixed(value, decimals),
            _ => number(value),
        };
        let first = (low / step - 1e-9).ceil();
        let values = (0..=MOST_TICKS as u32).map(|tick| (first + f64::from(tick)) * step);
        let ticks = values.filter(|&value| value <= high + 1e-9 * step);
        Self { low, high, ticks: ticks.map(|value| (value, label(value))).collect() }
    }

    /// Like [`over`](Self::over), with room for marks at the ends.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let margin = 0.05 * (high - low);
        Self::over([low - margin, high + margin])
    }

    /// From `low` to 100%.
    pub(crate) fn shares(low: f64) -> Self {
        let ticks = [0.0, 0.25, 0.5, 0.75, 1.0].into_iter().filter(|&share| share >= low);
        let ticks = ticks.map(|share| (share, format!("{}%", 100.0 * share)));
        Self { low, high: 1.0, ticks: ticks.collect() }
    }

    /// For the natural logarithms of ratios, with ticks that name the ratios. It includes 1.
    pub(crate) fn ratios(logarithms: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::around(logarithms.into_iter().chain([0.0]));
        let roomy = |ratio: &f64| ratio.ln() >= (axis.high - axis.low) / MOST_TICKS;
        let ratios = [1.01, 1.05, 1.1, 1.25, 1.5, 2.0, 4.0, 10.0, 100.0];
        let ratio = ratios.into_iter().find(roomy).unwrap_or(1e4);
        let tick = |power: i32| {
            // Two decimals keep the labels below 1 from touching on a phone.
            let value = ratio.powi(power);
            let label = if (0.1..1.0).contains(&value) { fixed(value, 2) } else { number(value) };
            let plain = if label.contains('.') && !label.contains('e') {
                label.trim_end_matches('0')
            } else {
                &label
            };
            (f64::from(power) * ratio.ln(), plain.trim_end_matches('.').to_owned())
        };
        let ticks = (-5..=5).map(tick).filter(|(at, _)| axis.holds(*at)).collect();
        Self { ticks, ..axis }
    }

    pub(crate) fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// In percent from the low end; a value beyond an end stays at it.
    pub(super) fn place(&self, value: f64) -> f64 {
        let share = (value - self.low) / (self.high - self.low);
        if share.is_nan() { 0.0 } else { 100.0 * share.clamp(0.0, 1.0) }
    }

    pub(super) fn tick_places(&self) -> impl Iterator<Item = f64> {
        self.ticks.iter().map(|(value, _)| self.place(*value))
    }

    /// The ticks' labels, measured from the `left` or the `bottom`.
    pub(super) fn labels(&self, side: &str) -> Markup {
        html! {
            div class={ "ticks from-" (side) } aria-hidden="true" {
                @for (value, label) in &self.ticks {
                    span style={ (side) ":" (percent(self.place(*value))) } { (label) }
                }
            }
        }
    }
}

/// The least and the greatest of the finite values, moved apart if they are one.
fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let margin = if high > low { 0.0 } else { low.abs().max(1.0) / 2.0 };
    (low - margin, high + margin)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> Vec<String> {
        axis.ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(
            labels(Axis::over([-0.13, 0.31, f64::NAN])),
            ["−0.1", "0.0", "0.1", "0.2", "0.3"]
        );
        assert_eq!(labels(Axis::over([2001.0, 2019.0])), ["2005", "2010", "2015"]);
        assert_eq!(labels(Axis::ratios([-1.0, 1.5])), ["0.5", "1", "2", "4"]);
    }

    #[test]
    fn any_values_have_a_place() {
        for values in [&[][..], &[3.0], &[-f64::MAX, f64::MAX], &[0.0, 5e-324], &[f64::INFINITY]] {
            let axis = Axis::around(values.iter().copied());
            let mut places =
                axis.tick_places().chain(values.iter().map(|&value| axis.place(value)));
            assert!(places.all(|place| (0.0..=100.0).contains(&place)), "{values:?}");
        }
    }
}
