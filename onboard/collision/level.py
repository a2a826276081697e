"""How serious something is."""

from enum import IntEnum


class Level(IntEnum):
    NONE = 0
    WARNING = 1
    ALARM = 2


WARNING, ALARM = Level.WARNING.value, Level.ALARM.value
