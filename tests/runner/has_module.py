"""has_module.py NAME: succeeds if the module is installed. An import could take seconds."""

import importlib.util
import sys

sys.exit(importlib.util.find_spec(sys.argv[1]) is None)
