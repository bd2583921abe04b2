"""expect.py PAGE [SOURCE MARK] EXPRESSION...: checks the figures that a profile's page holds.

Each line of SOURCE with the comment "MARK N" must hold N MiB at the peak. Each expression must be
true, of p, the profile, and of total(), a measure's sum over the stacks that have a matching frame.
"""

import json
import re
import sys
from pathlib import Path

MIB = 1 << 20
page = Path(sys.argv[1]).read_text(encoding="utf-8")
p = json.loads(re.search(r'id="profile">(.*?)</script>', page, re.S)[1])
expressions = sys.argv[2:]


def total(measure, **wanted):
    def matches(stack):
        frames = [p["frames"][number] | {"kind": stack["kind"]} for number in stack["frames"]]
        return any(wanted.items() <= frame.items() for frame in frames) or not wanted

    return sum(stack[measure] for stack in p["stacks"] if matches(stack))


if expressions and Path(expressions[0]).suffix in (".c", ".py"):
    source, mark, *expressions = expressions
    file = next(f["file"] for f in p["frames"] if (f["file"] or "").endswith(source))
    planted = [
        f"total('peak_bytes', file=file, line={number}) == {found[1]} * MIB"
        for number, line in enumerate(Path(source).read_text().splitlines(), 1)
        if (found := re.search(rf"[#*] {mark} (\d+)", line))
    ]
    assert planted
    expressions += planted
expressions.append("total('peak_bytes') == sum(memory['peak_bytes'] for memory in p['memories'])")
sys.exit([expression for expression in expressions if not eval(expression)] or None)
