"""The font of the figures."""

import functools

from voxflow.base.atomic import replacing
from voxflow.base.caches import own_cache

FAMILY = "DejaVu Sans Plain"
_LAYOUT_TABLES = ("GDEF", "GPOS", "GSUB", "MATH", "kern")


@functools.cache
def register() -> None:
    """Offer matplotlib its own font without the layout tables.

    Every PDF embeds a subset of the font, and subsetting those tables takes longer than drawing a figure.
    """
    import matplotlib
    from fontTools.ttLib import TTFont
    from matplotlib.font_manager import FontEntry, fontManager

    plain = own_cache() / f"plain-{matplotlib.__version__}.ttf"
    if not plain.exists():
        source = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"
        with TTFont(source, recalcTimestamp=False, recalcBBoxes=False) as font, replacing(plain) as file:
            for table in _LAYOUT_TABLES:
                if table in font:
                    del font[table]
            font.save(file)
    fontManager.ttflist.append(FontEntry(fname=str(plain), name=FAMILY, size="scalable", weight=400))
