"""Placement of city names so that they do not overlap."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D

from aco.core.types import FloatArray
from aco.plot import theme

# Candidate offsets from a city to its label's nearest edge, nearest first: 16 directions at each
# of 40 distances. Distances are in points.
_ANGLES = np.pi * (0.25 + np.arange(16) / 8)
DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (40, 1))
OFFSETS = DIRECTIONS * np.repeat(5 + 7 * np.arange(40), 16)[:, None]


class CityLabels(Line2D):
    """Greedily placed labels, and the leader lines that join them to their cities.

    Placement happens in `draw`, because text extents and the layout are unknown until then.
    """

    def __init__(self, ax: Axes, xy: FloatArray, names: Sequence[str]) -> None:
        super().__init__([], [], color=theme.GREY, lw=0.5, zorder=2, in_layout=False)
        self.ax = ax
        self.xy = xy
        self.texts = [
            ax.annotate(
                theme.format_literal(name),
                position,
                xytext=(0, 0),
                textcoords="offset points",
                size="small",
                ha="center",
                va="center",
                bbox={"fc": theme.FLOOR, "alpha": 0.7, "lw": 0, "pad": 0},
                zorder=5,
                in_layout=False,
            )
            for name, position in zip(names, xy, strict=True)
        ]

    def draw(self, renderer: RendererBase) -> None:
        """Move each label to the nearest candidate with fewest overlaps, then draw the lines."""
        pixels_per_point = renderer.points_to_pixels(1)
        lower, upper = self.ax.bbox.get_points() / pixels_per_point
        anchors = self.ax.transData.transform(self.xy) / pixels_per_point
        # The boxes to avoid: city markers, and the labels placed so far.
        box_centers = anchors
        box_half_sizes = np.full(anchors.shape, 2.5)
        leader_vertices = []
        for text, anchor in zip(self.texts, anchors, strict=True):
            half_size = np.array(text.get_window_extent(renderer).size) / pixels_per_point / 2 + 0.5
            candidates = anchor + OFFSETS + (2 * DIRECTIONS).clip(-1, 1) * half_size
            separations = abs(candidates[:, None] - box_centers)
            overlap_counts = (separations < half_size + box_half_sizes).all(axis=2).sum(axis=1)
            is_outside = (candidates - half_size < lower) | (candidates + half_size > upper)
            best = np.argmin(2 * overlap_counts + is_outside.any(axis=1))
            text.set_position(candidates[best] - anchor)
            box_centers = np.vstack([box_centers, candidates[best]])
            box_half_sizes = np.vstack([box_half_sizes, half_size])
            leader_vertices += [anchor, anchor + OFFSETS[best], (np.nan, np.nan)]
        leader_pixels = np.array(leader_vertices) * pixels_per_point
        self.set_data(self.ax.transData.inverted().transform(leader_pixels).T)
        super().draw(renderer)
