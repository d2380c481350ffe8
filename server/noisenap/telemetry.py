"""Structured logs: one JSON object a line, or plain lines on a terminal."""

import logging
import sys

import structlog


def configure_logs(level: str, role: str) -> None:
    """Send this process's logs, and its libraries', to standard error."""
    shared = [structlog.processors.add_log_level, structlog.processors.TimeStamper(fmt="iso")]
    render = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                lambda _logger, _method, event: {**event, "role": role},
                structlog.processors.format_exc_info,
                render,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("noisenap").setLevel(level.upper())
    # amqtt warns about every sensor that drops its connection, which is routine on WiFi.
    logging.getLogger("amqtt").setLevel(logging.ERROR)
