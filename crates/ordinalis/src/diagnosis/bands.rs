//! Runs of neighbouring grades, few enough for a plot to tell apart.

use crate::data::Scale;

const MOST_BANDS: usize = 24;

pub(super) struct Bands {
    /// The grades in each band but the last.
    width: usize,
    pub(super) labels: Vec<String>,
}

impl Bands {
    pub(super) fn of(scale: Option<&Scale>) -> Self {
        let grades = scale.map_or(&[][..], Scale::labels);
        let width =
            if grades.len() > MOST_BANDS { grades.len().div_ceil(MOST_BANDS / 2) } else { 1 };
        let label = |run: &[String]| match run {
            [first, .., last] => format!("{first}..{last}"),
            only => only.concat(),
        };
        Self { width, labels: grades.chunks(width).map(label).collect() }
    }

    pub(super) fn len(&self) -> usize {
        self.labels.len()
    }

    pub(super) fn of_position(&self, position: usize) -> usize {
        position / self.width
    }

    /// Each band's probability, given each grade's.
    pub(super) fn pool<'p>(&self, grades: &'p [f64]) -> impl Iterator<Item = f64> + use<'p> {
        grades.chunks(self.width).map(|run| run.iter().sum())
    }
}
