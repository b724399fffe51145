"""What a fitted model says about itself."""

import html
import json
from typing import Any


class Summary:
    """A model's description: it prints as ``ordinalis summary`` does, and `to_dict` has its figures."""

    def __init__(self, text: str, document: str) -> None:
        self._text = text
        self._document = document

    def to_dict(self) -> dict[str, Any]:
        """What ``ordinalis summary --json`` prints."""
        return dict(json.loads(self._document))

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._text)}</pre>"
