"""Run one library's application: `python -m tests.proxy.clients MODULE FUNCTION URL [WORD]`."""

import importlib
import sys

module, function, *arguments = sys.argv[1:]
getattr(importlib.import_module(f"{__package__}.{module}"), function)(*arguments)
