"""Every `Metric` in a file of this folder, by its name."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from bloodsig.outcomes.metrics.base import Metric

METRICS: dict[str, Metric] = {
    metric.name: metric
    for file in iter_modules([str(Path(__file__).parent)])
    for metric in vars(import_module(f".{file.name}", __package__)).values()
    if isinstance(metric, Metric)
}


def named(*names: str) -> list[Metric]:
    return [METRICS[name] for name in names]
