//! BinSums of slopes and curvatures by bin.
//!
//! They are integers, so they merge and subtract exactly, in any order and on any number of threads.

use std::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::bins::BinnedColumn;
use super::stored::{GROUP, StoredPage};
use crate::num::{Merge, prefetch, reduce_chunks, vectorized};
use crate::remote::as_bytes;

/// A slope in the high half and a curvature in the low half, so that one addition sums both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct BinSums(i64);

/// What one step of each half of [`BinSums`] is worth, in one round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Units {
    pub(super) slope: f32,
    pub(super) curvature: f32,
    /// The squared slope that pure noise has for each unit of curvature.
    pub(super) noise: f32,
}

impl BinSums {
    #[inline(always)]
    pub(super) fn slope(self) -> i32 {
        (self.0 >> 32) as i32
    }

    #[inline(always)]
    pub(super) fn curvature(self) -> i32 {
        self.0 as i32
    }
}

impl Add for BinSums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl AddAssign for BinSums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for BinSums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Units {
    /// The finest units in which rows with these [`totals`], and so any of them, can be summed.
    pub(super) fn holding([size, curvature, square]: [f64; 3]) -> Self {
        /// Half the range, since rounding can double a sum of small values.
        const STEPS: f64 = 0.99 * (1 << 30) as f64;

        let unit = |total: f64| ((total / STEPS) as f32).max(1e-30);
        let noise = (square / curvature.max(f64::MIN_POSITIVE)) as f32;
        Self { slope: unit(size), curvature: unit(curvature), noise }
    }

    /// Whether these units hold what the `finest` do, and lose little precision.
    pub(super) fn can_replace(self, finest: Self) -> bool {
        let suits = |unit: f32, least: f32| (least..=4.0 * least).contains(&unit);
        suits(self.slope, finest.slope) && suits(self.curvature, finest.curvature)
    }

    #[inline(always)]
    pub(super) fn count(self, [slope, curvature]: [f32; 2]) -> BinSums {
        /// Adding this rounds a number to an integer, which is then the sum's lowest bits.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let steps =
            |value: f32, unit: f32| (f64::from(value * (1.0 / unit)) + ROUNDER).to_bits() as u32;
        BinSums(
            (u64::from(steps(slope, self.slope)) << 32
                | u64::from(steps(curvature, self.curvature))) as i64,
        )
    }
}

/// The sums of the slopes' sizes, of the curvatures and of the squared slopes.
pub(super) fn totals(slopes: &[[f32; 2]]) -> [f64; 3] {
    let of_rows = |rows| {
        vectorized(
            #[inline(always)]
            || totals_in_lanes(&slopes[rows]),
        )
    };
    reduce_chunks(0..slopes.len(), StoredPage::ROWS, &of_rows, &Merge::merged)
}

#[inline(always)]
fn totals_in_lanes(slopes: &[[f32; 2]]) -> [f64; 3] {
    let mut lanes = [[0.0; 8]; 3];
    let mut add = |slopes: &[[f32; 2]]| {
        for (lane, one) in (0..8).zip(slopes) {
            let [slope, curvature] = one.map(f64::from);
            lanes[0][lane] += slope.abs();
            lanes[1][lane] += curvature;
            lanes[2][lane] += slope * slope;
        }
    };
    let (whole, rest) = slopes.as_chunks::<8>();
    for slopes in whole {
        add(slopes);
    }
    add(rest);
    lanes.map(|lanes| lanes.iter().sum())
}

/// For one column after another, and each of its bins, the sums of the rows in that bin or a lower one.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Histogram(#[serde(with = "as_bytes")] Vec<BinSums>);

impl Merge for Histogram {
    fn merge(&mut self, other: Self) {
        self.combine(&other, Add::add);
    }
}

impl Histogram {
    pub(super) fn new(columns: &[BinnedColumn]) -> Self {
        Self(vec![BinSums::default(); columns.iter().map(BinnedColumn::len).sum()])
    }

    pub(super) fn columns<'a>(
        &'a self,
        columns: &'a [BinnedColumn],
    ) -> impl Iterator<Item = &'a [BinSums]> {
        let mut rest = &self.0[..];
        columns.iter().map_while(move |column| rest.split_off(..column.len()))
    }

    pub(super) fn combine(&mut self, other: &Self, combine: impl Fn(BinSums, BinSums) -> BinSums) {
        vectorized(
            #[inline(always)]
            || {
                for (own, &other) in self.0.iter_mut().zip(&other.0) {
                    *own = combine(*own, other);
                }
            },
        );
    }
}

/// How many rows are read before any is added. Many servers let no read overtake a write whose
/// address is still unknown, which would make each row wait for the one before.
const TOGETHER: usize = 4;

/// One leaf's rows in one page.
#[derive(Clone, Copy)]
pub(super) struct LeafRows<'a> {
    pub(super) page: &'a StoredPage,
    /// Of every row from the page's first.
    pub(super) slopes: &'a [[f32; 2]],
    pub(super) rows: &'a [u16],
}

impl LeafRows<'_> {
    /// Writes what each of the rows adds to a bin.
    pub(super) fn count(self, units: Units, sums: &mut [BinSums]) {
        let slopes: &mut [[f32; 2]] = bytemuck::cast_slice_mut(&mut sums[..self.rows.len()]);
        // Gathering first leaves a loop that is vectorised.
        slopes
            .iter_mut()
            .zip(self.rows)
            .for_each(|(own, &row)| *own = self.slopes[usize::from(row)]);
        vectorized(
            #[inline(always)]
            || {
                for sums in &mut sums[..self.rows.len()] {
                    *sums = units.count(bytemuck::cast(*sums));
                }
            },
        );
    }
}

/// The bins of one column, with room for every value of a byte, so that no index needs a check. They
/// have one cache line more than that, or all columns would compete for the same cache sets.
type ColumnSums = [BinSums; 256 + 8];

/// Where rows are summed.
pub(super) struct Accumulator(Vec<ColumnSums>);

impl Accumulator {
    pub(super) fn new(columns: &[BinnedColumn]) -> Self {
        Self(vec![[BinSums::default(); _]; columns.len()])
    }

    /// A leaf's rows are scattered, so waiting for memory would take longer than the sums. Those
    /// that come `next` are therefore fetched meanwhile, at an even pace.
    pub(super) fn add(&mut self, own: LeafRows, sums: &[BinSums], next: Option<LeafRows>) {
        let (groups, next) =
            (self.0.len().div_ceil(GROUP), next.unwrap_or(LeafRows { rows: &[], ..own }));
        let mut shares = next.rows.chunks(next.rows.len().div_ceil(groups.max(1)).max(1));
        for (group, columns) in self.0.chunks_mut(GROUP).enumerate() {
            let add = match columns.len() {
                1 => add_group::<1>,
                2 => add_group::<2>,
                3 => add_group::<3>,
                4 => add_group::<4>,
                5 => add_group::<5>,
                6 => add_group::<6>,
                7 => add_group::<7>,
                _ => add_group::<GROUP>,
            };
            add(
                columns,
                [group, groups],
                own,
                sums,
                LeafRows { rows: shares.next().unwrap_or_default(), ..next },
            );
        }
    }

    /// Makes `histogram` that of the rows added since the last call.
    pub(super) fn empty_into(&mut self, columns: &[BinnedColumn], histogram: &mut Histogram) {
        let mut rest = &mut histogram.0[..];
        for (column, bins) in columns.iter().zip(&mut self.0) {
            let running = rest.split_off_mut(..column.len()).expect("has room for every column");
            let mut total = BinSums::default();
            for (running, &bin) in running.iter_mut().zip(&*bins) {
                total += bin;
                *running = total;
            }
            bins[..running.len()].fill(BinSums::default());
        }
    }
}

fn add_group<const COLUMNS: usize>(
    columns: &mut [ColumnSums],
    [group, groups]: [usize; 2],
    LeafRows { page, rows, .. }: LeafRows,
    sums: &[BinSums],
    next: LeafRows,
) {
    let (columns, bins) = (&mut columns[..COLUMNS], &page.by_row[group..]);
    let read = |row: u16| u64::from_le_bytes(bins[usize::from(row) * groups]);
    let mut add = |bins: u64, sums: BinSums| {
        for (column, bin) in columns.iter_mut().zip(bins.to_le_bytes()) {
            column[usize::from(bin)] += sums;
        }
    };
    let ((batches, rest), (of_batches, of_rest)) =
        (rows.as_chunks::<TOGETHER>(), sums[..rows.len()].as_chunks::<TOGETHER>());
    let (mut ahead, pace) =
        (next.rows.iter().map(|&row| usize::from(row)), TOGETHER.div_ceil(groups));
    let (next_bins, next_slopes) = (&next.page.by_row[..], next.slopes);
    for (&[a, b, c, d], &sums) in batches.iter().zip(of_batches) {
        for row in ahead.by_ref().take(pace) {
            prefetch(&next_slopes[row]);
            prefetch(&next_bins[row * groups]);
            prefetch(&next_bins[row * groups + groups - 1]);
        }
        for (bins, sums) in [read(a), read(b), read(c), read(d)].into_iter().zip(sums) {
            add(bins, sums);
        }
    }
    rest.iter().zip(of_rest).for_each(|(&row, &sums)| add(read(row), sums));
}
