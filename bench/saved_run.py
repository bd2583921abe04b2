"""All that one run has measured so far, as a JSON file keeps it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from figures import Results


@dataclass
class Run:
    host: dict[str, str]
    repeats: dict[str, int] = field(default_factory=dict)  # of each job
    seconds: dict[str, float] = field(default_factory=dict)  # that each job took
    results: Results = field(default_factory=dict)

    def add(self, job: str, repeats: int, seconds: float, results: Results) -> None:
        self.repeats[job], self.seconds[job] = repeats, round(seconds, 1)
        for figure, contenders in results.items():
            self.results.setdefault(figure, {}).update(contenders)

    def save(self, path: Path) -> None:
        """A run that is killed meanwhile leaves the earlier file whole."""
        draft = path.with_name(f"{path.name}.new")
        draft.write_text(json.dumps(asdict(self)) + "\n")
        draft.replace(path)


def load(path: Path) -> Run:
    return Run(**json.loads(path.read_text()))
