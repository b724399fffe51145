//! The stored forms of a model's features, and of what a formula makes of them.

use super::mirror::{Mirror, mirror};
use crate::data;
use crate::features::{self, FeatureKind};
use crate::learn::linear::formula;

mirror! {
    #[derive(Clone)]
    #[serde(transparent)]
    struct Schema: features::Schema { fields: Vec<Field>, }

    #[derive(Clone)]
    struct Field: features::Field {
        name: String,
        kind: FeatureKind,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] levels: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")] vocabulary: Option<Vocabulary>,
        #[serde(skip_serializing_if = "Option::is_none")] vectors: Option<Box<Vectors>>,
        #[serde(skip_serializing_if = "Option::is_none")] width: Option<usize>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")] is_group: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")] uniform_reading: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] missing_codes: Vec<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] unused_levels: Vec<u32>,
    }

    #[derive(Clone)]
    struct Vocabulary: features::Vocabulary { terms: Vec<(String, f32)>, length: (f64, f64), ..columns }

    #[derive(Clone)]
    struct Vectors: data::Vectors {
        columns: Vec<String>, centres: Vec<f64>, scales: Vec<f64>,
        #[serde(skip_serializing_if = "Option::is_none")] embedder: Option<Embedder>,
    }

    #[derive(Clone)]
    struct Embedder: data::Embedder { #[serde(flatten)] record: EncoderRecord, ..loaded }

    #[derive(Clone)]
    struct EncoderRecord: data::EncoderRecord {
        location: String, weights: String, reading: String, prefix: String,
    }

    struct Extents: features::Extents { rows: usize, features: Vec<Extent>, }

    struct Extent: features::Extent { missing: usize, range: Option<[f64; 2]>, spread: f64, }

    struct Expansion: formula::Expansion { sources: Vec<Source>, columns: Vec<Derived>, schema: Schema, }

    struct Source: formula::Source {
        label: String, expression: Expression, features: Vec<usize>, basis: Basis,
    }

    enum Derived: formula::Derived { Whole(source: usize), Product(parts: Vec<(usize, usize)>), }

    enum Basis: formula::Basis {
        Number,
        Category { levels: usize, reference: u32 },
        Factor { values: Vec<f64> },
        Polynomial { centres: Vec<f64>, norms: Vec<f64> },
        NaturalSpline { knots: Vec<f64>, coefficients: Vec<Vec<f64>> },
        Spline { knots: Vec<f64> },
    }

    struct Expression: formula::Expression { columns: Vec<String>, steps: Vec<Step>, }

    enum Step: formula::Step {
        Column, Constant(value: f64), Function(function: Function), Operation(operation: Operation),
    }

    enum Function: formula::Function { Negate, Log, Log2, Log10, Log1p, Exp, Sqrt, Abs, }

    enum Operation: formula::Operation { Add, Subtract, Multiply, Divide, Power, }
}
