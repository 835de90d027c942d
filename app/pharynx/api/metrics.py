"""GET /metrics, for Prometheus."""

from collections.abc import Iterator
from typing import get_args

import prometheus_client as prometheus
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pharynx.analyses.findings import Status
from pharynx.analyses.registry import ANALYSES
from pharynx.api.schemas import Authenticated
from pharynx.store.records import counts
from pharynx.store.store import Store
from pharynx.store.tables import now

# An upload waits 30 s for its result, and a video takes longer than that to arrive.
_SECONDS = 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300


class _StoreCollector(Collector):
    """Read from the store at each scrape, so it covers every process and outlives restarts."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        engine = self._store.engine
        records = _gauge("analyses", "Stored records.", "kind", "status")
        depth = _gauge("queue_depth", "Records that wait for a worker.", "kind")
        age = _gauge("queue_age_seconds", "How long the oldest of them has waited.", "kind")
        for kind in ANALYSES:
            by_status = {status: counts.count(engine, kind, status) for status in get_args(Status)}
            for status, count in by_status.items():
                records.add_metric([kind, status], count)
            depth.add_metric([kind], by_status["queued"])
            since = counts.queued_since(engine, kind)
            age.add_metric([kind], max(0, (now() - since).total_seconds()) if since else 0)
        workers = _gauge("workers", "Workers that are alive.")
        workers.add_metric([], len(self._store.workers.alive()))
        unsent = _gauge("deliveries", "Outbox entries that are not yet sent.", "target", "state")
        for labels, count in self._store.deliveries.counts().items():
            unsent.add_metric(labels, count)
        yield from (records, depth, age, workers, unsent)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"pharynx_{name}", meaning, labels=labels)


class Metrics:
    def __init__(self, store: Store) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = prometheus.CollectorRegistry()
        registry.register(_StoreCollector(store))
        prometheus.ProcessCollector(registry=registry)
        self._requests = prometheus.Counter(
            "pharynx_http_requests",
            "Requests that this server has answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._seconds = prometheus.Histogram(
            "pharynx_http_request_duration_seconds",
            "From a request's headers to the end of its answer.",
            ["method", "route"],
            registry=registry,
            buckets=_SECONDS,
        )

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)


def router(metrics: Metrics) -> APIRouter:
    routes = APIRouter(tags=["system"])

    @routes.get("/metrics", response_class=PlainTextResponse)
    def get_metrics(_: Authenticated) -> Response:
        """In Prometheus's text format. It holds only counts and times, so any role may read it."""
        text = prometheus.generate_latest(metrics.registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_PLAIN_0_0_4)

    return routes
