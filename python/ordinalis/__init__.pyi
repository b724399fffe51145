from . import metrics as metrics
from . import objectives as objectives
from ._classifier import OrdinalClassifier as OrdinalClassifier
from ._estimator import OrdinalEstimator as OrdinalEstimator
from ._linear import OrdinalLinear as OrdinalLinear
from ._load import load as load
from ._neighbors import OrdinalNeighbors as OrdinalNeighbors
from ._pairs import Pairs as Pairs
from ._summary import Summary as Summary
from ._warnings import NoteWarning as NoteWarning

__version__: str
