//! Whether a bias towards the left side of a pair can be told from real differences.

use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::num::merge_fields;

/// How the items fall on the two sides of their pairs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sides {
    /// The votes for each side.
    wins: [f64; 2],
    /// Twice the number of different pairs, and of those that were also shown the other way round.
    ends: usize,
    both_ways: usize,
    voted_items: usize,
    /// Their ratio is the correlation between the sides that one item takes in two pairs.
    one_sided: f64,
    chances: f64,
}

merge_fields!(Sides: wins, ends, both_ways, voted_items, one_sided, chances);

impl Sides {
    pub(crate) fn of(evidence: &Evidence) -> Self {
        let Evidence { items, pairs, .. } = evidence;
        let items = if evidence.has_votes() { *items } else { 0 };
        let mut all =
            Self { wins: [0, 1].map(|side| pairs.counts[side].iter().sum()), ..Self::default() };
        // By other item: the last item that met it from the left, and from the right.
        let mut met = vec![[usize::MAX; 2]; items];
        for item in 0..items {
            let mut sides = [0.0f64; 2];
            for edge in pairs.incidence.of(item) {
                let (met, side) = (&mut met[edge.other as usize], usize::from(edge.is_from_left()));
                if std::mem::replace(&mut met[side], item) != item {
                    sides[side] += 1.0;
                    all.ends += 1;
                    all.both_ways += 2 * usize::from(met[1 - side] == item);
                }
            }
            let count = sides[0] + sides[1];
            all.voted_items += usize::from(count > 0.0);
            all.one_sided += (sides[0] - sides[1]).powi(2) - count;
            all.chances += count * (count - 1.0);
        }
        all
    }

    /// Whether the sides look drawn at random, or swapped on purpose.
    ///
    /// Tables often have the winner, the baseline or the lower id on the left. A position bias would
    /// then swallow real differences, so it takes both sides winning, and either pairs that were shown
    /// both ways or a log of raters' votes in which no item keeps to one side.
    pub(crate) fn look_shuffled(&self, names_raters: bool) -> bool {
        const FEWEST_VOTES: f64 = 20.0;

        let [left, right] = self.wins;
        let both_win = left + right >= FEWEST_VOTES && left.min(right) > 0.1 * (left + right);
        let mixed = self.ends >= 4 * self.voted_items && self.one_sided < 0.1 * self.chances;
        both_win && (5 * self.both_ways >= self.ends || (mixed && names_raters))
    }
}
