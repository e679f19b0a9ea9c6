"""Which GDS and LEF layer plays which part."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...errors import InputError, unknown

SKY130 = {
    "well": "64/20",
    "diffusion": "65/20",
    "poly": "66/20",
    "resistor": "66/15",
    "contact": "66/44",
    "local": "67/20",
    "local_label": "67/5",
    "local_via": "67/44",
    "metal1": "68/20",
    "metal1_label": "68/5",
    "via1": "68/44",
    "metal2": "69/20",
    "metal2_label": "69/5",
    "boundary": "236/0",
    "lef_local": "li1",
    "lef_metal1": "met1",
}


class Layers:
    def __init__(self, given: str | Mapping[str, str]) -> None:
        if isinstance(given, str) and given.strip().lower() != "sky130":
            raise InputError(
                f"There is no layer map '{given:.40}'. The one preset is sky130. Else give your "
                f'layers, such as {{"poly": "30/0"}}, for: {", ".join(SKY130)}.'
            )
        self.written = SKY130 | ({} if isinstance(given, str) else dict(given))
        for role, layer in self.written.items():
            if role not in SKY130:
                raise unknown("layer role", role, SKY130)
            if not role.startswith("lef") and not re.fullmatch(r"\s*[0-9]{1,5}\s*/\s*[0-9]{1,5}\s*", layer):
                raise InputError(f"The layer of {role} must be a number and a datatype, such as 66/20.")

    def __getitem__(self, role: str) -> tuple[int, int]:
        number, datatype = self.written[role].split("/")
        return int(number), int(datatype)
