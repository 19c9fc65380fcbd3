"""The words by which a path tells that it holds masks, or the images that they describe."""

import re

_MASK_WORDS = (
    r"masks?|labels?|labelids|lbls?|annotations?|annots?|anns?|segmentations?|segs?|segmaps?"
    r"|gts?|gtfine|gtcoarse|ground[ _-]?truths?|trimaps?|mattes?|semantic|panoptic"
)
# These name photos too, as "labeled" and "targets" do, so they count only if the pixels agree.
_HINT_WORDS = r"annos?|labell?ed|targets?|pixelmaps?|superpixels?|segmim|instances?|manual"
# A word ends at anything but a letter, or where a capital follows, as in "SegmentationClass".
_WORD = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=train)|(?<=val)|(?<=test))(?i:{})(?![a-z])"

MASK = re.compile(_WORD.format(_MASK_WORDS))
HINT = re.compile(_WORD.format(f"{_MASK_WORDS}|{_HINT_WORDS}"))
IMAGES = re.compile(_WORD.format("images?|imgs?|jpegimages|pngimages|leftimg8bit"))
WORN_OR_NOT = re.compile(r"(?i)(?<![a-z])(with|without|no|non|not|un)[ _-]?(mask|label)")
MAY_BE_A_CLASS = re.compile(r"(?i)mask|label|gt|ann|matte|seg|target|manual|instance")
SEPARATORS = "_-. "
