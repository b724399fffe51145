//! `ordinalis._core`: thin bindings, typed in `python/ordinalis/_core.pyi`.

mod answers;
mod array;
mod cluster;
mod compare;
mod crowd;
mod data;
mod encoder;
mod error;
mod files;
mod linear;
mod metrics;
mod model;
mod objective;
mod pool;
mod report;
mod results;
mod wrapper;

use pyo3::prelude::*;

/// The compiled part of ordinalis. Nothing in it is public.
#[pymodule]
mod _core {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::answers::{estimate, plan, rank, win_chances};
    #[pymodule_export]
    use crate::cluster::{
        Shard, cluster_answer, cluster_first_request, cluster_fit, cluster_merge, read_votes,
    };
    #[pymodule_export]
    use crate::compare::{compare, compare_gather, compare_job, compare_splits};
    #[pymodule_export]
    use crate::crowd::{fill, suggest};
    #[pymodule_export]
    use crate::data::{check_codes, grade_positions, grade_scale, judgement_form, mentioned_ids};
    #[pymodule_export]
    use crate::encoder::embed;
    #[pymodule_export]
    use crate::files::read_table;
    #[pymodule_export]
    use crate::linear::{
        linear_covariance, linear_estimates, linear_factor, linear_intervals, linear_residuals,
        linear_table, linear_test,
    };
    #[pymodule_export]
    use crate::metrics::{describe_metric, measure, off_by};
    #[pymodule_export]
    use crate::model::{Model, Predictions, complete_settings};
    #[pymodule_export]
    use crate::objective::{Link, Objective};
    #[pymodule_export]
    use crate::report::{report, save_page};
    #[pymodule_export]
    use crate::wrapper::{Training, Wrapper};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn folded(name: &str) -> String {
        ordinalis::folded(name)
    }

    #[pyfunction]
    fn usual_models(has_text: bool) -> Vec<&'static str> {
        ordinalis::Experiment::usual_models(has_text).to_vec()
    }

    /// Runs the command line and returns its exit code.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        // A thread of its own, since the importing one belongs to a pool of one.
        let run = || std::thread::spawn(|| ordinalis_cli::run(arguments)).join();
        py.detach(run).unwrap_or(1)
    }

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        #[cfg(feature = "encoder")]
        ordinalis_io::enable_encoders();
        crate::pool::adopt_this_thread()
    }
}
