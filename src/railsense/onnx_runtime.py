"""ONNX Runtime, with its telemetry off. No other module imports that library.

Its official builds send usage data with a lasting device id, unless a variable says otherwise
when the library starts. The variable stays set, since that moment may come after the import.
"""

import os

SWITCH = "ORT_DISABLE_TELEMETRY"

_user_has_chosen = bool(os.environ.get(SWITCH))
if not _user_has_chosen:
    os.environ[SWITCH] = "1"

import onnxruntime  # noqa: E402, TID251

if not _user_has_chosen:
    onnxruntime.disable_telemetry_events()  # in case the program had started it already

__all__ = ["onnxruntime"]
