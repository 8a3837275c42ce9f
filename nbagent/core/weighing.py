"""Looking for a better query where a model wavered.

Written one likeliest token at a time, a query can end up improbable as a whole. So the
model goes on from the tokens that it passed over, and each query is weighed against the prompt.
"""

from collections.abc import Callable
from dataclasses import replace

from nbagent.core.model import Fork, Reply

# A query that scores this much is seldom bettered.
_ENOUGH = 0.05
# Each takes about 0.1 s on two cores.
_MOST_TOKENS, _MOST_QUERIES = 100, 6
# The rest of a query costs about this much of the probability that its start has.
_MARGIN = 2


def _is_a_query(reply: Reply) -> bool:
    return [call.name for call in reply.calls] == ["sql"]


def weighed(
    first: Reply, go_on: Callable[[Fork], Reply], fit: Callable[[Reply], float]
) -> list[Reply]:
    """The queries that were finished, the best first. `fit` is from 0 to 1."""
    if not (first.forks and _is_a_query(first)):
        return [first]
    found, forks, spent = [((first.sureness or 0) * fit(first), first)], list(first.forks), 0
    while forks and spent < _MOST_TOKENS and len(found) < _MOST_QUERIES:
        best = max(score for score, _ in found)
        fork = max(forks, key=lambda fork: fork.sureness)
        if best >= _ENOUGH or fork.sureness < _MARGIN * best:
            break
        forks.remove(fork)
        reply = go_on(replace(fork, least=best))
        if _is_a_query(reply):
            found.append(((reply.sureness or 0) * fit(reply), reply))
        forks += reply.forks
        spent += max(reply.usage.generated_tokens, 1)
    return [reply for _, reply in sorted(found, key=lambda scored: -scored[0])]
