import threading
import time

import httpx2
from projects import served, true_reply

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


def test_the_server_refits_and_predicts_in_other_processes(project):
    with (
        served(project.folder) as (address, _),
        httpx2.Client(base_url=address, trust_env=False, timeout=100) as client,
    ):
        deadline, n_answers = time.monotonic() + 100, 0
        while not (project.folder / "tagger.anyof").exists() and time.monotonic() < deadline:
            for question in client.post("/api/next", json={"count": 1}).json()["questions"] if n_answers < 60 else ():
                client.post("/api/answer", json={"question": question["id"], "reply": true_reply(question), "count": 0})
                n_answers += 1
            time.sleep(0.01)
        (prediction,) = client.post("/api/predict", json={"items": [{"text": "topic1"}]}).json()
        assert max(prediction["scores"], key=prediction["scores"].get) == "bug"
        assert "lack" in client.post("/api/predict", json={"items": [{"size": 3}]}).json()["detail"]
