//! Arithmetic on columns, as in `log(income / 1000)`.

/// A calculation in postfix order, so that nothing about it is recursive.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expression {
    pub(crate) columns: Vec<String>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// The next of the expression's columns.
    Column,
    Constant(f64),
    Function(Function),
    Operation(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Negate,
    Log,
    Log2,
    Log10,
    Log1p,
    Exp,
    Sqrt,
    Abs,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

impl Function {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("np.").unwrap_or(name) {
            "log" => Self::Log,
            "log2" => Self::Log2,
            "log10" => Self::Log10,
            "log1p" => Self::Log1p,
            "exp" => Self::Exp,
            "sqrt" => Self::Sqrt,
            "abs" => Self::Abs,
            _ => return None,
        })
    }

    fn of(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Log => x.ln(),
            Self::Log2 => x.log2(),
            Self::Log10 => x.log10(),
            Self::Log1p => x.ln_1p(),
            Self::Exp => x.exp(),
            Self::Sqrt => x.sqrt(),
            Self::Abs => x.abs(),
        }
    }
}

impl Operation {
    fn of(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => a.powf(b),
        }
    }
}

impl Expression {
    pub(super) fn column(name: &str) -> Self {
        Self { columns: vec![name.to_owned()], steps: vec![Step::Column] }
    }

    pub(super) fn is_column(&self) -> bool {
        self.steps == [Step::Column]
    }

    /// The value for these cells, one for each of the columns.
    pub(super) fn value(&self, cells: &[f64], stack: &mut Vec<f64>) -> f64 {
        let mut cells = cells.iter();
        let pop = |stack: &mut Vec<f64>| stack.pop().unwrap_or(f64::NAN);
        stack.clear();
        for step in &self.steps {
            let value = match *step {
                Step::Column => cells.next().copied().unwrap_or(f64::NAN),
                Step::Constant(value) => value,
                Step::Function(function) => function.of(pop(stack)),
                Step::Operation(operation) => {
                    let right = pop(stack);
                    operation.of(pop(stack), right)
                }
            };
            stack.push(value);
        }
        pop(stack)
    }
}
