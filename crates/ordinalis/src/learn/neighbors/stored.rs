//! The training data that a nearest-couples model keeps.

use crate::base::{Result, ensure_intact};
use crate::evidence::{Evidence, Observed};
use crate::features::Design;

#[derive(Clone, Debug)]
pub(crate) struct Stored {
    /// The standardised features of the graded items, one after another.
    pub(crate) graded_points: Vec<f64>,
    /// What each graded item was given.
    pub(crate) grades: Vec<Vec<StoredGrade>>,
    /// The standardised features of the items that have votes.
    pub(crate) voted_points: Vec<f64>,
    pub(crate) voted_items: usize,
    /// The pairs, as indices of voted items, and the share of the votes that the left one won.
    pub(crate) left: Vec<u32>,
    pub(crate) right: Vec<u32>,
    pub(crate) shares: Vec<f64>,
}

/// The lowest and highest position of a grade or interval, and its weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredGrade(pub(crate) u16, pub(crate) u16, pub(crate) f64);

impl Stored {
    /// `graded` and `voted` are the rising rows of the items that have grades and that have votes.
    pub(super) fn new(design: &Design, evidence: &Evidence, graded: &[u32], voted: &[u32]) -> Self {
        let points = |rows: &[u32]| {
            let matrix = design.to_matrix(rows);
            (0..rows.len()).flat_map(|row| &matrix.row(row)[..design.width()]).copied().collect()
        };
        let store = |given: &[Observed]| {
            given.iter().map(|one| StoredGrade(one.span.low, one.span.high, one.weight)).collect()
        };
        let mut place = vec![0; evidence.items()];
        voted.iter().zip(0..).for_each(|(&item, index)| place[item as usize] = index);
        let renumber = |items: &[u32]| items.iter().map(|&item| place[item as usize]).collect();
        Self {
            graded_points: points(graded),
            grades: evidence.observed().chunk_by(|a, b| a.item == b.item).map(store).collect(),
            voted_points: points(voted),
            voted_items: voted.len(),
            left: renumber(&evidence.pairs().left),
            right: renumber(&evidence.pairs().right),
            shares: evidence
                .pairs()
                .iter()
                .map(|vote| {
                    // A random rater's votes count half each way, and a reversed one's the other way.
                    let trust = evidence.reliability_of(&vote).clamp(-1.0, 1.0);
                    0.5 + trust * (vote.left_votes - vote.right_votes) / (2.0 * vote.total())
                })
                .collect(),
        }
    }

    pub(super) fn validate(&self, width: usize, grades: usize) -> Result<()> {
        let on_scale = |&StoredGrade(low, high, weight): &StoredGrade| {
            low <= high && usize::from(high) < grades && weight > 0.0
        };
        let graded = !self.grades.is_empty()
            && self.grades.iter().all(|given| !given.is_empty() && given.iter().all(on_scale))
            && self.graded_points.len() == self.grades.len() * width;
        ensure_intact(graded, "its graded items do not fit its scale or features")?;
        let pairs = self.shares.len();
        let voted = [self.left.len(), self.right.len()] == [pairs; 2]
            && self.voted_items <= 2 * pairs
            && self.voted_points.len() == self.voted_items * width
            && self.left.iter().chain(&self.right).all(|&item| (item as usize) < self.voted_items)
            && self.shares.iter().all(|share| (0.0..=1.0).contains(share));
        ensure_intact(voted, "its pairs do not fit its items")
    }
}
