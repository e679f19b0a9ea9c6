"""What the libraries raise on a damaged file."""

from __future__ import annotations

import lzma
import zipfile
import zlib
from tokenize import TokenError

#: RuntimeError covers an encrypted member, and a version or compression that zipfile lacks.
OF_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
#: NumPy parses an array's header as Python.
OF_ARRAYS = (*OF_ZIP, OSError, TypeError, OverflowError, SyntaxError, TokenError, MemoryError)
