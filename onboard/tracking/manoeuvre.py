"""What a ship under way is doing, from three points of its track and four thresholds."""

from onboard.geo import KNOT_M_S
from onboard.scalar import phase, radians
from onboard.tracking.fix import Manoeuvre
from onboard.tracking.settings import TrackingSettings

# A third point that is within this of where the first leg leads is explained by GPS and timing error alone.
JITTER_M = 20.0
_STEADY, _DECELERATING, _ACCELERATING = Manoeuvre.STEADY, Manoeuvre.DECELERATING, Manoeuvre.ACCELERATING
_WEAK_PORT, _STRONG_PORT = Manoeuvre.WEAK_PORT, Manoeuvre.STRONG_PORT  # each is followed by its starboard

Point = tuple[float, complex]  # time, and metres north + i*east of the track's start


class ManoeuvreRule:
    """The fourth threshold, `idle_kn`, is the tracker's: a vessel below it is staying and never gets here."""

    def __init__(self, settings: TrackingSettings) -> None:
        self._weak_rad_s = radians(settings.weak_turn_deg_min) / 60
        self._strong_rad_s = radians(settings.strong_turn_deg_min) / 60
        self._speed_change_m_s2 = settings.speed_change_kn_min * KNOT_M_S / 60

    def label(self, first: Point, second: Point, third: Point) -> int:
        """A `Manoeuvre`."""
        first_s, first_m = first
        second_s, second_m = second
        third_s, third_m = third
        earlier_s, later_s = second_s - first_s, third_s - second_s
        if earlier_s <= 0.0:
            return _STEADY
        earlier, later = (second_m - first_m) / earlier_s, (third_m - second_m) / later_s
        noise_m_s = JITTER_M / (earlier_s if earlier_s < later_s else later_s)
        if abs(later - earlier) < noise_m_s:
            return _STEADY
        between_s = (earlier_s + later_s) * 0.5
        earlier_m_s, later_m_s = abs(earlier), abs(later)
        turn_rad = phase(later * earlier.conjugate())
        size_rad = abs(turn_rad)
        if size_rad >= self._weak_rad_s * between_s and size_rad * earlier_m_s >= noise_m_s <= size_rad * later_m_s:
            return (_STRONG_PORT if size_rad >= self._strong_rad_s * between_s else _WEAK_PORT) + (turn_rad > 0.0)
        change_m_s = abs(later_m_s - earlier_m_s)
        if change_m_s >= noise_m_s and change_m_s >= self._speed_change_m_s2 * between_s:
            return _ACCELERATING if later_m_s > earlier_m_s else _DECELERATING
        return _STEADY
