"""Starts asrun's hook, and then the sitecustomize that this one hides. Any Python can run it."""

import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
if sys.version_info >= (3, 7):
    __import__("asrun_hook")
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]

this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    # The import that is under way needs one of the two.
    sys.modules.setdefault("sitecustomize", this)
