"""How many jobs of each queue one worker runs at once.

A worker takes no message from a queue whose slots are all in use. So long crawls never hold up an
alert, and what this worker cannot start stays in the broker for another.
"""

from kombu.utils.scheduling import round_robin_cycle

# A crawl mostly waits for the network; translating and learning use a core each.
SLOTS = {"crawl": 8, "translate": 2, "learn": 2, "deliver": 4}


def has_room(queue: str) -> bool:
    from celery.worker.state import reserved_requests

    return sum(request.task.queue == queue for request in reserved_requests) < SLOTS[queue]


class QueuesWithRoom(round_robin_cycle):
    """Chooses the queues that the Redis transport waits on."""

    def consume(self, n: int) -> list[str]:
        queues = super().consume(n)  # type: ignore[no-untyped-call]
        return [queue for queue in queues if has_room(queue)]
