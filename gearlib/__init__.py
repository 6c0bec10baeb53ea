"""Planetary gearbox fault diagnosis, from a recording to a verdict."""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use, so start-up is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
