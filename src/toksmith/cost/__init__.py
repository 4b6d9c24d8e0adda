"""What a request to a model will cost, and what past ones did. Nothing is sent anywhere."""

from toksmith.cost._model import Model
from toksmith.cost._quote import Quote, quote
from toksmith.cost._usage import DayTotal, Outlier, UsageReport, total_usage

__all__ = ["DayTotal", "Model", "Outlier", "Quote", "UsageReport", "quote", "total_usage"]
