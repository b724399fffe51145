//! The confusion table, and the metrics that follow from it.

use std::collections::BTreeMap;

use super::Undefined;

/// The weight of each pair of a true and a predicted position. Only the pairs that occur are held,
/// so nothing here grows with the square of the number of grades.
#[derive(Clone, Debug)]
pub(super) struct Confusion {
    /// Sorted by true position. Every weight is above zero.
    pub(super) cells: Vec<Cell>,
    total: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub(super) truth: usize,
    pub(super) predicted: usize,
    pub(super) weight: f64,
}

impl Cell {
    fn miss(&self) -> f64 {
        self.truth.abs_diff(self.predicted) as f64
    }
}

impl Confusion {
    /// Adds up items, at least one of which has some weight.
    pub(super) fn of(items: impl Iterator<Item = Cell>) -> Self {
        let mut sums = BTreeMap::new();
        for item in items.filter(|item| item.weight > 0.0) {
            *sums.entry((item.truth, item.predicted)).or_insert(0.0) += item.weight;
        }
        let cells: Vec<_> = sums
            .into_iter()
            .map(|((truth, predicted), weight)| Cell { truth, predicted, weight })
            .collect();
        Self { total: weight_of(&cells), cells }
    }

    pub(super) fn mae(&self) -> f64 {
        self.mean(Cell::miss)
    }

    pub(super) fn off_by(&self, steps: usize) -> f64 {
        self.mean(|cell| f64::from(cell.truth.abs_diff(cell.predicted) >= steps))
    }

    pub(super) fn quadratic_kappa(&self) -> Result<f64, Undefined> {
        self.ensure_chance_errs()?;
        let moments = |position: fn(&Cell) -> usize| {
            let mean = self.mean(|cell| position(cell) as f64);
            (mean, self.mean(|cell| (position(cell) as f64 - mean).powi(2)))
        };
        let (true_mean, true_variance) = moments(|cell| cell.truth);
        let (predicted_mean, predicted_variance) = moments(|cell| cell.predicted);
        let by_chance = true_variance + predicted_variance + (true_mean - predicted_mean).powi(2);
        Ok(1.0 - self.mean(|cell| cell.miss().powi(2)) / by_chance)
    }

    pub(super) fn linear_kappa(&self) -> Result<f64, Undefined> {
        self.ensure_chance_errs()?;
        // Two independent positions are as far apart as the number of cuts that fall between them.
        let (mut by_chance, mut previous, mut true_below, mut predicted_below) = (0.0, 0, 0.0, 0.0);
        for (position, margin) in self.margins() {
            let straddles =
                true_below * (1.0 - predicted_below) + predicted_below * (1.0 - true_below);
            by_chance += straddles * (position - previous) as f64;
            true_below += margin.truth / self.total;
            predicted_below += margin.predicted / self.total;
            previous = position;
        }
        Ok(1.0 - self.mae() / by_chance)
    }

    pub(super) fn c_index(&self) -> Result<f64, Undefined> {
        let positions: Vec<usize> = self.margins().into_keys().collect();
        let rank = |cell: &Cell| positions.partition_point(|&position| position < cell.predicted);
        // The weight of the items with a lower true grade, by the rank of their prediction.
        let mut lower = PrefixSums(vec![0.0; positions.len() + 1]);
        let (mut ordered, mut pairs) = (0.0, 0.0);
        for row in self.rows() {
            for cell in row {
                let (below, not_above) = (lower.before(rank(cell)), lower.before(rank(cell) + 1));
                ordered += cell.weight * (below + not_above) / 2.0;
            }
            pairs += weight_of(row) * lower.before(positions.len());
            row.iter().for_each(|cell| lower.add(rank(cell), cell.weight));
        }
        if pairs == 0.0 {
            return Err(Undefined(
                "every item has the same true grade, so there is no pair to put in order",
            ));
        }
        Ok(ordered / pairs)
    }

    pub(super) fn macro_mae(&self) -> f64 {
        self.mean_over_rows(|row| {
            row.iter().map(|cell| cell.weight * cell.miss()).sum::<f64>() / weight_of(row)
        })
    }

    pub(super) fn macro_f1(&self) -> f64 {
        let margins = self.margins();
        self.mean_over_rows(|row| {
            let right = row
                .iter()
                .find(|cell| cell.predicted == cell.truth)
                .map_or(0.0, |cell| cell.weight);
            let margin = &margins[&row[0].truth];
            2.0 * right / (margin.truth + margin.predicted)
        })
    }

    fn ensure_chance_errs(&self) -> Result<(), Undefined> {
        match self.cells.as_slice() {
            [only] if only.truth == only.predicted => Err(Undefined(
                "every true and predicted grade is the same, so chance would agree just as well",
            )),
            _ => Ok(()),
        }
    }

    fn mean(&self, value: impl Fn(&Cell) -> f64) -> f64 {
        self.cells.iter().map(|cell| cell.weight * value(cell)).sum::<f64>() / self.total
    }

    /// The cells of each true grade that occurs, lowest first.
    fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.truth == b.truth)
    }

    fn mean_over_rows(&self, value: impl Fn(&[Cell]) -> f64) -> f64 {
        self.rows().map(value).sum::<f64>() / self.rows().count() as f64
    }

    fn margins(&self) -> BTreeMap<usize, Margin> {
        let mut margins = BTreeMap::<_, Margin>::new();
        for cell in &self.cells {
            margins.entry(cell.truth).or_default().truth += cell.weight;
            margins.entry(cell.predicted).or_default().predicted += cell.weight;
        }
        margins
    }
}

/// The weight of one position as a true and as a predicted grade.
#[derive(Default)]
struct Margin {
    truth: f64,
    predicted: f64,
}

fn weight_of(cells: &[Cell]) -> f64 {
    cells.iter().map(|cell| cell.weight).sum()
}

/// A Fenwick tree, whose first slot is unused.
struct PrefixSums(Vec<f64>);

impl PrefixSums {
    fn add(&mut self, index: usize, value: f64) {
        let mut slot = index + 1;
        while slot < self.0.len() {
            self.0[slot] += value;
            slot += 1 << slot.trailing_zeros();
        }
    }

    /// The sum of what was added at indices below `end`.
    fn before(&self, end: usize) -> f64 {
        let (mut slot, mut sum) = (end, 0.0);
        while slot > 0 {
            sum += self.0[slot];
            slot &= slot - 1;
        }
        sum
    }
}
