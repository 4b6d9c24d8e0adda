"""The playground that `toksmith serve` runs. Nothing here is public."""

from toksmith.web._app import create_app
