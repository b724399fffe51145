//! Trading a graded table's grades for votes.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Simulation;
use crate::base::{Error, Result};
use crate::data::{Dataset, Grades, Vote, Votes};

const FEWEST_GRADED: usize = 5;

impl Simulation {
    /// The exactly graded items among `rows`, of which a few keep their grades while the rest have
    /// votes instead; and the row in `data` of each.
    pub(super) fn apply(
        &self,
        data: &Dataset,
        grades: &Grades,
        rows: &[usize],
        random: &mut ChaCha8Rng,
    ) -> Result<(Dataset<'static>, Vec<usize>)> {
        let with_grade = |&row: &usize| {
            let span = grades.spans()[row].filter(|span| span.is_exact() && data.weight(row) > 0.0);
            Some((row, usize::from(span?.low)))
        };
        let mut items: Vec<(usize, usize)> = rows.iter().filter_map(with_grade).collect();
        items.shuffle(random);
        // No model can learn from one grade, so the first two that keep theirs differ.
        if let Some(other) = items.iter().position(|item| item.1 != items[0].1) {
            items.swap(1, other);
        }
        let wanted = (self.graded_share * items.len() as f64).round() as usize;
        let kept = wanted.max(FEWEST_GRADED).min(items.len());
        items[kept..].sort_by_key(|&(_, position)| position);
        let (rows, positions): (Vec<usize>, Vec<usize>) = items.into_iter().unzip();
        let votes = self.votes(&positions[kept..], kept, random)?;
        let shown = positions.iter().enumerate().map(|(item, &at)| (item < kept).then_some(at));
        let shown = Grades::from_positions(grades.scale().clone(), shown)?;
        Ok((data.take(&rows).with_grades(shown)?.with_votes(votes)?, rows))
    }

    /// Votes among items whose `positions` rise, and which are numbered from `first`.
    fn votes(&self, positions: &[usize], first: usize, random: &mut ChaCha8Rng) -> Result<Votes> {
        if positions.first() == positions.last() {
            return Err(Error::data("too few items with different grades are left to form pairs")
                .with_hint("lower the graded share, or use a larger table"));
        }
        let pair = |_| {
            let left = random.random_range(0..positions.len());
            let [start, end] = [positions[left], positions[left] + 1]
                .map(|position| positions.partition_point(|&other| other < position));
            let other = random.random_range(0..positions.len() - (end - start));
            let right = if other < start { other } else { other + end - start };
            let winning = random.random_range(0.5..1.0);
            let share = if left > right { winning } else { 1.0 - winning };
            Vote::new(first + left, first + right, share, 1.0 - share)
        };
        let count = (self.pairs_per_item * positions.len() as f64).ceil() as usize;
        Votes::new((0..count).map(pair).collect())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::data::{Column, Scale, Table};

    #[test]
    fn the_higher_of_two_ungraded_items_wins_three_quarters_on_average() {
        let truth = |row: usize| [0, 0, 0, 1, 2][row % 5];
        let scale = Scale::new(["a", "b", "c"]).unwrap();
        let grades = Grades::from_positions(scale, (0..500).map(|row| Some(truth(row)))).unwrap();
        let data = Dataset::new(Table::new(vec![Column::numbers("x", vec![0.0; 500])]).unwrap());
        let (train, random) = (Vec::from_iter(100..500), &mut ChaCha8Rng::seed_from_u64(0));
        let (simulated, rows) =
            Simulation::default().apply(&data, &grades, &train, random).unwrap();

        let shown = simulated.grades.as_ref().unwrap().spans();
        assert_eq!((shown.iter().flatten().count(), simulated.votes.pairs().len()), (20, 5 * 380));
        assert!(rows.iter().all(|&row| row >= 100));
        let mut won = 0.0;
        for vote in simulated.votes.pairs() {
            assert!(shown[vote.left].is_none() && shown[vote.right].is_none());
            let (left, right) = (truth(rows[vote.left]), truth(rows[vote.right]));
            assert!(left != right && (left > right) == (vote.left_votes > vote.right_votes));
            won += vote.left_votes.max(vote.right_votes) / 1900.0;
        }
        assert!((won - 0.75).abs() < 0.01, "{won}");
    }
}
