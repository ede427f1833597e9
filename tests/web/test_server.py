import threading
import time

import httpx2
from projects import TRUTH, served, true_reply

from anyof.project import entries


def test_a_killed_server_keeps_every_answer_that_it_acknowledged_once(project):
    acknowledged, unconfirmed = {}, None
    for delay in (0.05, 0.11, 0.17):
        with served(project.folder) as (address, process), httpx2.Client(base_url=address, trust_env=False) as client:
            question = unconfirmed or client.post("/api/next", json={}).json()["questions"][0]
            threading.Timer(delay + (unconfirmed is not None), process.kill).start()
            try:
                while True:
                    unconfirmed = question
                    reply = client.post("/api/answer", json={"question": question["id"], "reply": true_reply(question)})
                    acknowledged[question["id"]] = reply.raise_for_status()
                    question = next(iter(reply.json()["questions"]), question)
                    time.sleep(0.01)
            except httpx2.TransportError:
                pass
    saved = project.store.column("SELECT question FROM answers")
    assert len(saved) == len(set(saved)) == len(entries.standing(project.store)) > 3
    assert set(acknowledged) <= set(saved) <= {*acknowledged, unconfirmed["id"]}


def test_the_server_refits_and_predicts_in_other_processes(project, write):
    rows = (f"t{row},bug,{TRUTH[row, 1]}\nt{row},login,{TRUTH[row, 3]}\n" for row in range(100))
    project.import_file(write("first.csv", "id,labels,answer\n" + "".join(rows)))
    with (
        served(project.folder) as (address, _),
        httpx2.Client(base_url=address, trust_env=False, timeout=100) as client,
    ):
        deadline = time.monotonic() + 100
        while not (project.folder / "tagger.anyof").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        (prediction,) = client.post("/api/predict", json={"items": [{"text": "<i>note</i> 999 topic1"}]}).json()
        assert prediction["scores"]["bug"] > 0.2 + prediction["scores"]["login"]
        assert "lack" in client.post("/api/predict", json={"items": [{"size": 3}]}).json()["detail"]
