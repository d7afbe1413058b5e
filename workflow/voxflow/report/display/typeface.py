"""The font of the figures."""

import functools
import tempfile
from typing import IO

FAMILY = "DejaVu Sans Plain"
_LAYOUT_TABLES = ("GDEF", "GPOS", "GSUB", "MATH", "kern")


@functools.cache
def register() -> IO[bytes]:
    """Offer matplotlib its own font without the layout tables, in a file that lasts as long as the process.

    Every PDF embeds a subset of the font, and subsetting those tables takes longer than drawing a figure.
    """
    import matplotlib
    from fontTools.ttLib import TTFont
    from matplotlib.font_manager import FontEntry, fontManager

    file = tempfile.NamedTemporaryFile(prefix="voxflow-", suffix=".ttf")  # noqa: SIM115
    source = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"
    with TTFont(source, recalcTimestamp=False, recalcBBoxes=False) as font:
        for table in _LAYOUT_TABLES:
            if table in font:
                del font[table]
        font.save(file.name)
    fontManager.ttflist.append(FontEntry(fname=file.name, name=FAMILY, size="scalable", weight=400))
    return file
