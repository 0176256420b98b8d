import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.service.process.traffic import PATH, connect, in_flight, metric, peak_bytes
from tests.support import Server, wait_until

CLIENTS, ROUNDS, RECORDS = 48, 2, 1_000_000


def test_48_clients_with_a_million_records_each_get_200_or_503_from_a_worker_under_1_gb():
    random = np.random.default_rng(0)
    labels, logits = random.integers(2, size=RECORDS), random.normal(size=RECORDS)
    body = json.dumps({"labels": labels.tolist(), "logits": logits.tolist()}).encode()

    def status(_):
        with connect(server) as connection:
            connection.request("POST", PATH, body)
            response = connection.getresponse()
            response.read()
            return response.status

    with Server() as server, ThreadPoolExecutor(CLIENTS) as clients:
        statuses = Counter(clients.map(status, range(CLIENTS * ROUNDS)))
        assert set(statuses) - {503} == {200}
        assert peak_bytes(server) < 1e9
        wait_until(lambda: in_flight(server) == 0)
        assert metric(server, "held_bytes") == 0
        assert metric(server, "records_total") == statuses[200] * RECORDS
