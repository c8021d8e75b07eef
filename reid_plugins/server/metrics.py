"""Counts and times for Prometheus. No label holds a name."""

import prometheus_client as prometheus
from starlette.types import Scope


class Metrics:
    def __init__(self) -> None:
        self.registry = own = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=own)
        self._requests = prometheus.Counter(
            "reid_requests", "Requests answered.", ("route", "status"), registry=own
        )
        self._seconds = prometheus.Histogram(
            "reid_request_seconds", "Time until the answer began.", ("route",), registry=own
        )
        self.under_way = prometheus.Gauge("reid_requests_under_way", "Also waiting.", registry=own)
        self.decisions = prometheus.Counter(
            "reid_decisions", "Probes, by decision.", ("decision",), registry=own
        )

    def answered(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "name", "other")
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
