"""Logging that cannot carry a patient detail or a file name out with an error."""

import logging
import traceback


def without_message(error: BaseException) -> str:
    """An error's type and origin. Its message may quote what a caller sent."""
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and record.exc_info[1]:
            record.exc_text = without_message(record.exc_info[1])
        return super().format(record)


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # DBOS adds a handler of its own unless it finds one.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    # The multipart parser's warnings quote the bytes that it met.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    for ours in "pharynx", "pharynx_training":
        logging.getLogger(ours).setLevel(logging.INFO)
