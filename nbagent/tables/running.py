"""Running the `sql` tool's query on the engine that its tables call for."""

from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.frames import is_pandas
from nbagent.tables import zones
from nbagent.tables.binding import BoundQuery, bind
from nbagent.tables.doubts import doubts
from nbagent.tables.engine import Engine, result_kind
from nbagent.tables.joins import join_doubts
from nbagent.tables.recipes import query_recipe


def engine_for(bound: BoundQuery, context: ToolContext) -> Engine:
    zone = zones.connection_zone(bound, context._warnings)
    if result_kind(bound) != "spark":
        return Engine(bound, zone, context)
    from nbagent.tables.spark.engine import SparkEngine

    return SparkEngine(bound, zone, context)


def run_query(text: str, context: ToolContext) -> Any:
    bound = bind(text, context)
    engine = engine_for(bound, context)
    result = engine.table(bound.text)
    if all(map(is_pandas, bound.sources.values())):
        context._recipe = query_recipe(bound, engine.zone, engine.schema, result)
    context._warnings += [*doubts(engine), *join_doubts(engine)]
    return result
