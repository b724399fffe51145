//! The tuned path against naive versions of the same steps.

use approx::assert_abs_diff_eq;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::bins::{self, BinnedColumn};
use super::grow::Grower;
use super::page::Page;
use super::row_set::Leaves;
use super::rows::Rows;
use super::settings::BoostPlan;
use super::shap::Explainer;
use super::stored::StoredPage;
use super::tree::{Split, Test, Tree};
use crate::data::Numbers;
use crate::features::{Feature, Features};

const L2: f64 = 1.0;

/// Generated columns of a dozen values, the last with missing cells, and slopes that depend on them.
struct Case {
    values: Vec<Vec<f64>>,
    slopes: Vec<[f32; 2]>,
}

impl Case {
    fn new(rows: usize, columns: usize, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut column = |_| (0..rows).map(|_| f64::from(random.random_range(0..12))).collect();
        let mut values: Vec<Vec<f64>> = (0..columns).map(&mut column).collect();
        let slope = |row: usize| {
            let x = |column: usize| values[column][row] / 6.0 - 1.0;
            let signal = x(0) * x(1) + (3.0 * x(2)).sin() + x(columns - 1) * (1.0 + x(0));
            [signal as f32 + random.random_range(-1.0..1.0), random.random_range(0.2..0.5)]
        };
        let slopes = (0..rows).map(slope).collect();
        values[columns - 1].iter_mut().filter(|x| **x == 9.0).for_each(|x| *x = f64::NAN);
        Self { values, slopes }
    }

    fn grow(&self, max_leaves: usize, threads: usize) -> (Vec<BinnedColumn>, Page, Tree) {
        let columns = self.values.iter().map(|values| Feature::Number(Numbers::new(values)));
        let features =
            Features { rows: self.slopes.len(), columns: columns.collect(), matrix: None };
        let columns = bins::columns(&features, 255);
        let pages = StoredPage::all(&columns, &features);
        let plan = BoostPlan {
            rounds: 1,
            learning_rate: 1.0,
            max_leaves,
            max_depth: usize::MAX,
            min_leaf_weight: 0.01,
            l2: L2 as f32,
            subsample: 1.0,
            colsample: 1.0,
            split_candidates: None,
            directions: vec![0.0; columns.len()],
        };
        let mut rows = Rows::new(columns.clone().into(), &pages, threads);
        let tree = Grower::new(&plan, &columns, ChaCha8Rng::seed_from_u64(0))
            .grow(&mut rows, &self.slopes);
        let page = Page::new(&columns, &features, 0..features.rows);
        (columns, page, tree.unwrap())
    }

    /// The Newton step of some rows, and twice the loss that it saves.
    fn step(&self, rows: &[usize]) -> (f64, f64) {
        let total = |part: usize| rows.iter().map(|&row| f64::from(self.slopes[row][part])).sum();
        let (slope, curvature): (f64, f64) = (total(0), total(1));
        (-slope / (curvature + L2), slope * slope / (curvature + L2))
    }

    /// The gain and sides of the best of all splits, each of which is tried on the raw values.
    fn naive_split(&self, rows: &[usize]) -> (f64, [Vec<usize>; 2]) {
        let mut best = (0.0, [Vec::new(), Vec::new()]);
        for (values, last) in self.values.iter().flat_map(|x| (0..12).map(move |last| (x, last))) {
            for missing_moves in [false, true] {
                let moves = |&row: &usize| {
                    values[row] > f64::from(last) || (missing_moves && values[row].is_nan())
                };
                let (moved, stayed): (Vec<_>, Vec<_>) = rows.iter().copied().partition(moves);
                let gain = self.step(&moved).1 + self.step(&stayed).1 - self.step(rows).1;
                if gain > best.0 {
                    best = (gain, [moved, stayed]);
                }
            }
        }
        best
    }

    fn naive_scores(&self, max_leaves: usize) -> Vec<f64> {
        let leaf = |rows: Vec<usize>| (self.naive_split(&rows), rows);
        let mut leaves = vec![leaf((0..self.slopes.len()).collect())];
        while leaves.len() < max_leaves {
            leaves.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
            let ((_, sides), _) = leaves.pop().unwrap();
            leaves.extend(sides.map(leaf));
        }
        let mut scores = vec![0.0; self.slopes.len()];
        for (_, rows) in leaves {
            let value = self.step(&rows).0;
            rows.into_iter().for_each(|row| scores[row] = value);
        }
        scores
    }
}

#[test]
fn a_tree_is_the_one_that_trying_every_split_finds() {
    for (rows, columns, threads) in [(300, 4, 1), (1000, 11, 1), (4 * StoredPage::ROWS - 100, 4, 2)]
    {
        let case = Case::new(rows, columns, rows as u64);
        let (_, page, tree) = case.grow(9, threads);
        let mut scores = vec![0.0; rows];
        tree.add_to(&page, &mut scores);
        assert_abs_diff_eq!(&scores[..], &case.naive_scores(9)[..], epsilon = 1e-3);
    }
}

#[test]
fn training_and_prediction_put_every_row_in_the_same_leaf() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for rows in [3, 64, 1001] {
        let mut column = |kinds: u32| -> Vec<f64> {
            let value = |drawn| if drawn == 1 { f64::NAN } else { f64::from(drawn) };
            (0..rows).map(|_| value(random.random_range(0..kinds))).collect()
        };
        let values = [3, 9, 40, 5000].map(&mut column);
        let columns = values.iter().map(|values| Feature::Number(Numbers::new(values))).collect();
        let features = Features { rows, columns, matrix: None };
        let columns = bins::columns(&features, 255);
        let split = |index: u8| {
            let column = random.random_range(0..columns.len() as u32) as usize;
            let mut bin = || random.random_range(0..columns[column].len() as u32) as u8;
            let test = match index % 3 {
                0 => Test::Above(bin()),
                1 => Test::AboveOrMissing(bin()),
                _ => Test::Among(vec![bin(), bin(), bin()]),
            };
            Split { leaf: random.random_range(0..=index / 4), column, test }
        };
        let splits = (0..255).map(split).collect();
        let tree = Tree { splits, values: (0..=255u8).map(f32::from).collect(), rows: Vec::new() };
        let [mut trained, mut predicted] = [(); 2].map(|()| vec![0.0; rows]);
        let mut leaves = Leaves::of(&tree, &StoredPage::all(&columns, &features)[0]);
        leaves.add_to(&tree.values, &mut trained);
        tree.add_to(&Page::new(&columns, &features, 0..rows), &mut predicted);
        assert_eq!(trained, predicted);
        for leaf in 0..256 {
            let count = predicted[..rows - 1].iter().filter(|&&own| own == leaf as f64).count();
            assert_eq!(leaves.count(leaf, rows - 1), count);
        }
    }
}

/// The tree's mean value below a leaf, from the split `first` on, if only the `known` columns of the
/// row are known; and the training rows there.
fn expected(tree: &Tree, bins: &[u8], known: usize, (leaf, first): (usize, usize)) -> (f64, f64) {
    let splits_it = |&index: &usize| usize::from(tree.splits[index].leaf) == leaf;
    let Some(index) = (first..tree.splits.len()).find(splits_it) else {
        return (tree.values[leaf].into(), tree.rows[leaf].into());
    };
    let split = &tree.splits[index];
    let [stay, moved] =
        [leaf, index + 1].map(|leaf| expected(tree, bins, known, (leaf, index + 1)));
    let share = match known >> split.column & 1 {
        1 => f64::from(split.test.mask(&[bins[split.column]])[0] & 1),
        _ => moved.1 / (stay.1 + moved.1),
    };
    (stay.0 * (1.0 - share) + moved.0 * share, stay.1 + moved.1)
}

#[test]
fn contributions_are_the_shapley_values_over_all_subsets() {
    const COLUMNS: usize = 5;
    let factorial = |count: u32| (1..=count).map(f64::from).product::<f64>();
    let (columns, page, tree) = Case::new(200, COLUMNS, 1).grow(40, 1);
    let mut fast = vec![0.0; 200 * COLUMNS];
    let explainer = Explainer::new(&tree, &columns);
    explainer.add_to(&page, &mut fast);
    for (row, fast) in fast.chunks(COLUMNS).enumerate() {
        let bins: Vec<u8> = (0..COLUMNS).map(|column| page.column(column)[row]).collect();
        let worth = |known| expected(&tree, &bins, known, (0, 0)).0;
        assert_abs_diff_eq!(explainer.mean(), worth(0), epsilon = 1e-12);
        for (column, &fast) in fast.iter().enumerate() {
            let others = (0..1usize << COLUMNS).filter(|known| known >> column & 1 == 0);
            let term = |known: usize| {
                let size = known.count_ones();
                let orders = factorial(size) * factorial(COLUMNS as u32 - 1 - size);
                orders * (worth(known | 1 << column) - worth(known))
            };
            let naive = others.map(term).sum::<f64>() / factorial(COLUMNS as u32);
            assert_abs_diff_eq!(fast, naive, epsilon = 1e-10);
        }
    }
}
