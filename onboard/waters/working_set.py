"""The routes that are held in memory, ready to be searched.

Most are in a large settled index that is built now and then; the newest are in a small one that is built at each
renewal. Their rows lie end to end, so that one look-up reads both.
"""

import numpy as np

from onboard.geo import Array
from onboard.tracking.fix import Fixes
from onboard.waters.held_routes import HeldRoutes
from onboard.waters.route_index import RouteIndex, search_keys
from onboard.waters.trails import Routes, points_of, spliced

# A trail that is still growing has this many of its settled points in the recent index, so that they see its end.
OVERLAP_POINTS = 20
SETTLED_NEIGHBOURS, OWN_NEIGHBOURS, RECENT_NEIGHBOURS = 14, 10, 16
# Of the size limit, the shares that a search for anyone's passages, and for a vessel's own, can start from.
FOUND_SHARE, OWN_SHARE = 0.5, 0.2


class WorkingSet:
    def __init__(self, settled: Routes, max_entries: int) -> None:
        self._settled = RouteIndex(settled, int(max_entries * FOUND_SHARE), int(max_entries * OWN_SHARE))
        self.held = HeldRoutes(settled, self._settled.place_m)
        del self._settled.place_m  # it is large, and `held` has a copy
        ends = settled.trails["moment"] + settled.trails["length"]
        self._by_end = np.argsort(ends)
        self._ends = ends[self._by_end]
        self.put_recent(Routes())

    @property
    def settled(self) -> Routes:
        return self.held.settled

    def nearest(self, fixes: Fixes) -> Array:
        """Rows of points that are like each fix, either way along their trails, as (fix, candidate). None is -1."""
        keys = search_keys(points_of(fixes["position"]), fixes["velocity"])
        anyones = self._settled.nearest(keys, SETTLED_NEIGHBOURS)
        own = self._settled.nearest(keys, OWN_NEIGHBOURS, fixes["mmsi"])
        return np.concatenate([anyones, own, self._recent.nearest(keys, RECENT_NEIGHBOURS)], axis=1)

    def put_recent(self, routes: Routes) -> None:
        """In place of the last."""
        routes = spliced(self._settled_ends(routes), routes)
        self._recent = RouteIndex(routes, first_row=len(self.settled))
        self.recent = routes, self._recent.place_m
        self.held.put_recent(*self.recent)

    def _settled_ends(self, routes: Routes) -> Routes:
        """The last settled points of the trails that these continue."""
        if not len(self._ends):
            return Routes()
        moments = routes.trails["moment"]
        at = np.minimum(self._ends.searchsorted(moments), len(self._ends) - 1)
        which = self._by_end[at[self._ends[at] == moments]]
        lengths = self.settled.trails["length"][which]
        return self.settled.cut(which, np.maximum(lengths - OVERLAP_POINTS, 0), np.minimum(lengths, OVERLAP_POINTS))
