"""BMP files, through Pillow. OpenCV leaves 16-bit ones too dark, and misreads some palettes."""

from io import BytesIO

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from imgmean.core.images import check_size
from imgmean.core.options import Options
from imgmean.records.picture import Picture, damaged, in_colors, unsupported


def read(file: bytes, options: Options) -> list[Picture]:
    try:
        # `Image.open` would add Pillow's own limit on the size to ours.
        image = BmpImageFile(BytesIO(file))
        check_size(3, image.height, image.width)
        image.load()
    except (OSError, SyntaxError, ValueError) as error:
        if str(error).startswith("Unsupported BMP"):
            raise unsupported(f"a rare kind of BMP ({error})") from error
        raise damaged("BMP", error) from error
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    is_gray = image.mode in ("1", "L") or (image.mode == "P" and not np.ptp(palette, axis=1).any())
    mode = "L" if is_gray else "RGBA" if image.mode == "RGBA" else "RGB"
    return [Picture(in_colors(np.asarray(image.convert(mode))))]
