//! One number for each rater, shrunk to the others'.

/// The degrees of freedom of the raters' distribution. Its heavy tails let one reversed rater stand
/// out from many good ones.
const FREEDOM: f64 = 4.0;
/// The spread that is expected before any data, and as how many raters that counts.
const EXPECTED_SPREAD: (f64, f64) = (0.4, 2.0);

#[derive(Clone, Debug, Default)]
pub(crate) struct Shrunk {
    /// Empty unless there are two raters or more.
    pub(crate) values: Vec<f64>,
    pub(crate) variances: Vec<f64>,
    centre: f64,
    squared_spread: f64,
}

/// What one rater's judgements say about their number.
#[derive(Clone, Copy, Default)]
pub(super) struct Say {
    pub(super) slope: f64,
    /// With the scores held still.
    pub(super) curvature: f64,
    /// The part of the curvature that remains when the scores may follow.
    pub(super) information: f64,
}

impl Shrunk {
    /// `numbers` has the rater of each judgement that has one.
    pub(super) fn new(numbers: impl Iterator<Item = u32> + Clone, start: f64) -> Self {
        let (first, last) = (numbers.clone().min(), numbers.max());
        let count = last.filter(|_| first != last).map_or(0, |last| last as usize + 1);
        let squared_spread = EXPECTED_SPREAD.0.powi(2);
        let (values, variances) = (vec![start; count], vec![squared_spread; count]);
        Self { values, variances, centre: start, squared_spread }
    }

    /// Takes a Newton step for each rater and one for their distribution, and gives the typical
    /// length of the steps.
    pub(super) fn update(&mut self, says: &[Say]) -> f64 {
        let (expected, count) = EXPECTED_SPREAD;
        let (mut squares, mut determined, mut moved) = (count * expected.powi(2), count, 0.0);
        let (mut pull, mut hold) = (0.0, f64::MIN_POSITIVE);
        for ((value, variance), say) in self.values.iter_mut().zip(&mut self.variances).zip(says) {
            let distance = *value - self.centre;
            let precision =
                (FREEDOM + 1.0) / (FREEDOM * self.squared_spread + distance.powi(2) + *variance);
            let step = -(say.slope + precision * distance) / (say.curvature + precision);
            let step = step.clamp(-0.5, 0.5);
            *value += step;
            *variance = 1.0 / (say.information + precision);
            moved += step * step;
            squares += precision * self.squared_spread * (distance + step).powi(2);
            determined += say.information * *variance;
            pull += precision * (distance + step);
            hold += precision * say.curvature / (say.curvature + precision);
        }
        self.centre += (pull / hold).clamp(-0.25, 0.25);
        self.squared_spread = squares / determined;
        (moved / says.len() as f64).sqrt()
    }

    pub(super) fn scale(&mut self, factor: f64) {
        self.values.iter_mut().for_each(|value| *value *= factor);
        self.variances.iter_mut().for_each(|variance| *variance *= factor * factor);
        self.centre *= factor;
        self.squared_spread *= factor * factor;
    }

    /// Moves all raters so that their centre is zero, and says how far.
    pub(super) fn recentre(&mut self) -> f64 {
        let shift = -std::mem::take(&mut self.centre);
        self.values.iter_mut().for_each(|value| *value += shift);
        shift
    }
}
