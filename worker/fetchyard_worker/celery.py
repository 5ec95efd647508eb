"""What `celery -A fetchyard_worker` finds: the app, made from the usual settings."""

from fetchyard.failures import FetchyardError
from fetchyard.settings import load_settings
from fetchyard_worker.runtime.app import create_app

try:
    app = create_app(load_settings())
except FetchyardError as error:
    raise SystemExit(error.message) from None
