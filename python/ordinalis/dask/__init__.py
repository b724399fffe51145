"""Fitting, predicting and measuring on Dask arrays and data frames that outgrow one machine."""

try:
    import dask.dataframe
    import dask.distributed  # noqa: F401
except ImportError as error:
    raise ImportError('ordinalis.dask needs Dask\nhint: pip install "ordinalis[dask]"') from error

from ._fit import fit
from ._metric import metric
from ._predict import predict, predict_proba, predict_score

__all__ = ["fit", "metric", "predict", "predict_proba", "predict_score"]
