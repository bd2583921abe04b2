#!/usr/bin/env python3
"""Runs the Python that installed gpupool, whose path pip puts in the line above."""

import os
import sys

os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
