"""What a request to a model will cost, and what past ones did. Nothing is sent anywhere."""

from toksmith.cost._chats import count_chat
from toksmith.cost._model import Model
from toksmith.cost._quote import Quote, quote
from toksmith.cost._records import without_framing
from toksmith.cost._request import StoredRequest
from toksmith.cost._usage import DayTotal, Outlier, UsageReport, total_usage

# These are public. The other names are for the rest of toksmith.
__all__ = ["DayTotal", "Model", "Outlier", "Quote", "UsageReport", "quote", "total_usage"]
