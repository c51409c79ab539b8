"""Turn sound or vibration recorded on a rail vehicle into a ranked list of track problems.

Names are imported on first use, so that a command pays only for the libraries that it needs.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
