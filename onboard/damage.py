"""What the standard library raises on a file that is cut short or garbled. Its manual lists only some."""

import sqlite3
import zlib
from lzma import LZMAError
from zipfile import BadZipFile

STREAM_DAMAGE = (EOFError, OSError, zlib.error, LZMAError)
# After the first: a password or an unknown method, a name that is not UTF-8, and a member that is not there.
ZIP_REFUSALS = (BadZipFile, RuntimeError, ValueError, KeyError)
ZIP_DAMAGE = (*STREAM_DAMAGE, *ZIP_REFUSALS)
# Erased flash reads as ones, which SQLite takes for a row larger than any memory.
DATABASE_DAMAGE = (sqlite3.Error, MemoryError, UnicodeDecodeError)
