//! Sparse vectors, as moves or combinations of parameters.

pub(crate) type Direction = Vec<(usize, f64)>;

/// The dot product of a sparse vector and a dense one.
pub(crate) fn along(direction: &[(usize, f64)], values: &[f64]) -> f64 {
    direction.iter().map(|&(index, factor)| factor * values[index]).sum()
}

pub(crate) fn sparse(values: &[f64]) -> Direction {
    values.iter().copied().enumerate().filter(|&(_, value)| value != 0.0).collect()
}
