"""Runs DataHub's own REST event source until standard input closes.

Usage: pipeline.py URL TOKEN NAME TOPIC...
Prints "polling" once it has its place, and "handled N" after each event.
"""

import sys
import threading
import time

from datahub.ingestion.graph.client import DatahubClientConfig, DataHubGraph
from datahub_actions.api.action_graph import AcrylDataHubGraph
from datahub_actions.pipeline.pipeline_context import PipelineContext
from datahub_actions.plugin.source.acryl.datahub_cloud_event_source import (
    DataHubEventSource,
)


def handle(source: DataHubEventSource) -> None:
    for count, event in enumerate(source.events(), start=1):
        source.ack(event)
        print(f"handled {count}.", flush=True)


def await_settled(source: DataHubEventSource) -> None:
    """Waits until what close() would save is the place that polling has reached."""
    while not all(
        consumer.offset_id and source.safe_to_ack_offsets[topic] == consumer.offset_id
        for topic, consumer in source.topic_consumers.items()
    ):
        time.sleep(0.01)


def main(url: str, token: str, name: str, *topics: str) -> None:
    graph = DataHubGraph(DatahubClientConfig(server=url, token=token))
    context = PipelineContext(pipeline_name=name, graph=AcrylDataHubGraph(graph))
    source = DataHubEventSource.create({"topics": list(topics)}, context)
    worker = threading.Thread(target=handle, args=(source,), daemon=True)
    worker.start()
    await_settled(source)
    print("polling", flush=True)
    sys.stdin.read()
    await_settled(source)
    source.close()
    worker.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
