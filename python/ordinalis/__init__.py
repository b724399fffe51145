"""Predict ordered grades from a few expert grades and many "which is better?" votes.

>>> from ordinalis import OrdinalLinear, Pairs
>>> hours = [[1], [2], [3], [4], [5], [6], [7], [8]]
>>> grades = ["bad", "okay", "bad", "good", "okay", "good", None, None]
>>> pairs = Pairs(left=[6, 7], right=[0, 6], left_votes=[9, 3], right_votes=[1, 2])
>>> model = OrdinalLinear(grades=["bad", "okay", "good"]).fit(hours, grades, pairs=pairs)
>>> model.predict([[0.5], [9]]).tolist()
['bad', 'good']
"""

import lazy_loader

from ._core import VERSION as __version__  # noqa: F401

# The names are listed in __init__.pyi and imported on first use, so that the `ordinalis` command
# does not wait a second for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
