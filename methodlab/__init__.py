from pathlib import Path as _Path

_here = _Path(__file__).parent
if not (_here / "backend").is_dir():
    # In a checkout, backend/, workers/ and pages/ lie beside this package; a wheel puts them inside.
    __path__.append(str(_here.parent))
