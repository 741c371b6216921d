"""Audit a mining rule or a confidence score on people its author did not construct.

Names load on first use, so that importing the package, and starting its command, is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
