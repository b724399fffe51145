from . import metrics as metrics
from . import objectives as objectives
from ._auto import OrdinalAuto as OrdinalAuto
from ._boost import OrdinalBoost as OrdinalBoost
from ._classifier import OrdinalClassifier as OrdinalClassifier
from ._compare import compare as compare
from ._comparison import Comparison as Comparison
from ._estimator import OrdinalEstimator as OrdinalEstimator
from ._fill import Filled as Filled
from ._fill import fill as fill
from ._frank_hall import FrankHall as FrankHall
from ._linear import ChiSquaredTest as ChiSquaredTest
from ._linear import OrdinalLinear as OrdinalLinear
from ._load import load as load
from ._margin import OrdinalMargin as OrdinalMargin
from ._neighbors import OrdinalNeighbors as OrdinalNeighbors
from ._net import OrdinalNet as OrdinalNet
from ._pairs import Pairs as Pairs
from ._ratings import Ratings as Ratings
from ._regression import RoundedRegression as RoundedRegression
from ._report import Report as Report
from ._report import report as report
from ._suggest import suggest as suggest
from ._suggest import suggest_items as suggest_items
from ._summary import Summary as Summary
from ._warnings import NoteWarning as NoteWarning

__version__: str
