"""The margins that the watch's parts must agree on: a search may pass over only what no verdict would count."""

TINY = 1e-9
# Hysteresis: an alarm once raised is held by a wider limit, and by less chance, than would raise it.
HOLD_DISTANCE, HOLD_CHANCE = 1.3, 0.6
# Ways that all stay this many limits apart give no chance worth holding a warning for.
REACH = 2.0
# Coming nearer by less than this is what GPS noise explains.
CLOSING_M = 20.0
