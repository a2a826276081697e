"""The route that the plotter is steering, from its word on the next waypoint and its list of them."""

from collections.abc import Callable
from itertools import takewhile
from math import inf

from onboard.lasting import Lasting
from onboard.messages import ActiveRoute
from onboard.nmea.instruments import Fields, picker, position
from onboard.nmea.readouts import Steering, Waypoints, point
from onboard.scalar import metres_between

REPEAT_S = 5.0
SAME_WAYPOINT_M = 30.0  # a position may be given to a hundredth of a minute
MAX_WAYPOINTS = 1000

_rmb = picker("RMB", "status origin_waypoint_id dest_waypoint_id dest_lat dest_lat_dir dest_lon dest_lon_dir")
_apb = picker("APB", "status_gen dest_waypoint_id")
_wpl = picker("WPL", "waypoint_id lat lat_dir lon lon_dir")
_RMB_MODE, _APB_MODE, _FIRST_RTE_NAME = 14, 15, 5  # places that pynmea2 does not name


class SteeredRoute:
    _places: Lasting[dict[str, complex]]
    _listed: Lasting[list[tuple[str, complex | None]]]
    _sent: Lasting[ActiveRoute]

    def __init__(self) -> None:
        self._places, self._listed = {}, []
        self._next_rte = ""
        self._steering: Steering | None = None
        self._sent = ActiveRoute(-inf, ())

    def hear_waypoints(self, part: Waypoints) -> None:
        runs_on = 0 < part.first <= len(self._listed)
        self._listed = [*self._listed[: part.first if runs_on else 0], *part.waypoints][:MAX_WAYPOINTS]

    def hear_steering(self, steering: Steering, now_s: float) -> ActiveRoute | None:
        if not (steering.points or steering.to_name):
            # Every other plotter on a bus goes on saying that it steers nothing.
            if self._steering is None or steering.unit != self._steering.unit:
                return None
            self._steering, self._listed = None, []
            return self._send((), now_s)
        self._steering = steering
        return self._send(self._ahead(steering), now_s)

    def _send(self, waypoints: tuple[complex, ...], now_s: float) -> ActiveRoute | None:
        if waypoints == self._sent.waypoints and (not waypoints or now_s - self._sent.heard_s < REPEAT_S):
            return None
        self._sent = ActiveRoute(now_s, waypoints)
        return self._sent

    def _ahead(self, steering: Steering) -> tuple[complex, ...]:
        target = steering.points[0] if steering.points else self._places.get(steering.to_name)
        if target is None or len(steering.points) > 1:
            return steering.points
        listed = [(name, place or self._places.get(name)) for name, place in self._listed]
        for way in (listed, listed[::-1]) if steering.from_name else (listed,):
            found = [index for index, (_, place) in enumerate(way) if place and _is_same(place, target)]
            # The leg's origin tells which way she runs the route, and which visit this is on a round trip.
            for index in found:
                if way[index - 1][0] == steering.from_name and index:
                    return _from(target, way[index + 1 :])
        found = [index for index, (_, place) in enumerate(listed) if place and _is_same(place, target)]
        # From an origin that is not on it, she may be going to one waypoint of a route that she is not following.
        is_clear = len(found) == 1 and (not steering.from_name or found == [0])
        return _from(target, listed[found[0] + 1 :] if is_clear else [])

    def _hear_rmb(self, fields: Fields, now_s: float) -> ActiveRoute | None:
        status, from_name, to_name, *place = _rmb(fields)
        if status != "A" or fields[_RMB_MODE] == "N":
            return self.hear_steering(Steering(fields[0][:2]), now_s)
        target = point(*position(*place)) if place[0] else None
        return self.hear_steering(Steering(fields[0][:2], (target,) if target else (), to_name, from_name), now_s)

    def _hear_apb(self, fields: Fields, now_s: float) -> ActiveRoute | None:
        """It gives only the waypoint's name, so it adds nothing to an RMB, which has the position."""
        status, to_name = _apb(fields)
        steering = self._steering
        if steering and steering.points and now_s - self._sent.heard_s <= 2 * REPEAT_S:
            return None
        is_valid = status == "A" and fields[_APB_MODE : _APB_MODE + 1] != ["N"]
        return self.hear_steering(Steering(fields[0][:2], (), to_name if is_valid else ""), now_s)

    def _hear_wpl(self, fields: Fields, now_s: float) -> None:
        name, *place = _wpl(fields)
        self._places.pop(name, None)
        if place[0] and (at := point(*position(*place))):
            self._places[name] = at
        if len(self._places) > MAX_WAYPOINTS:
            del self._places[next(iter(self._places))]

    def _hear_rte(self, fields: Fields, now_s: float) -> None:
        """After a lost sentence the rest is left out, or the route would cut a corner."""
        number = int(fields[2])
        if number == 1 or str(number) == self._next_rte:
            names = tuple((name, None) for name in fields[_FIRST_RTE_NAME:] if name)
            self.hear_waypoints(Waypoints(0 if number == 1 else len(self._listed), names))
            self._next_rte = str(number + 1)


def _is_same(place: complex, other: complex) -> bool:
    return abs(metres_between(place, other)) <= SAME_WAYPOINT_M


def _from(target: complex, rest: list[tuple[str, complex | None]]) -> tuple[complex, ...]:
    return (target, *filter(None, takewhile(bool, (place for _, place in rest))))


ROUTE_SENTENCES: dict[str, Callable[[SteeredRoute, Fields, float], ActiveRoute | None]] = {
    "RMB": SteeredRoute._hear_rmb,
    "APB": SteeredRoute._hear_apb,
    "WPL": SteeredRoute._hear_wpl,
    "RTE": SteeredRoute._hear_rte,
}
