"""Tells a net's prototxt from other text, such as a list of images."""

import re
from typing import Any

from imgmean.sources.base import Source
from imgmean.sources.candidate import Candidate

_NET_FIELD = re.compile(
    r"^[ \t]*+((layers?|(train_|test_)?net_param)[\s:]*+[{<]|(name|input|net|train_net)\s*+:)",
    re.MULTILINE,
)


def recognise(candidate: Candidate) -> Source[Any] | None:
    text = candidate.text
    if not (_NET_FIELD.search(text) or (text and candidate.path.suffix == ".prototxt")):
        return None
    from imgmean.sources.nets.source import net_source  # it imports most other sources

    return net_source(candidate)
