import random
import time
from functools import partial

import pytest
from fastapi.testclient import TestClient
from projects import LABELS, TRUTH, true_reply

from anyof import Question, load
from anyof.asking.pools import reserve
from anyof.errors import InputError
from anyof.evaluation import evaluate
from anyof.project import desk, entries, refitting
from anyof.project.desk import LEASE_SECONDS, Desk
from anyof.project.predicting import predict
from anyof.project.project import TAGGER
from anyof.project.refitting import Refitter
from anyof.web.access import Access
from anyof.web.app import create_app


def client_for(project, access=None):
    return TestClient(create_app(project, access or Access(), None), base_url="http://localhost:8000")


@pytest.fixture
def post(project):
    client = client_for(project)
    return lambda name, **body: client.post(f"/api/{name}", json=body)


@pytest.fixture
def stocked(project):
    Desk(project).restock([Question(item, "find", LABELS[:3]) for item in (0, 0, 1, 2)], 0)


def held(response):
    assert response.status_code == 200, response.text
    return [question["id"] for question in response.json()["questions"]]


def n_answers(project):
    return len(entries.standing(project.store))


@pytest.mark.usefixtures("stocked")
def test_visits_are_leased_whole_to_one_annotator_until_they_expire(post, project, monkeypatch):
    assert held(post("next", source="ana", count=1)) == held(post("next", source="ANA", count=1)) == [1, 2]
    assert held(post("next", source="ben", count=9)) == [3, 4]
    assert held(post("next", source="cy")) == []
    later = time.time() + LEASE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert held(post("next", source="cy")) == [1, 2]
    Desk(project).restock([], 0)
    assert post("answer", source="ben", question=3, reply="bug").status_code == 200
    assert n_answers(project) == 1


@pytest.mark.usefixtures("stocked")
def test_a_retried_answer_or_undo_counts_once_and_a_changed_one_needs_an_undo(post, project):
    post("next")
    for _ in range(2):
        assert held(post("answer", question=1, reply="bug", added=["login"])) == [2, 3]
    assert (n_answers(project), post("answer", question=1, reply=None).status_code) == (2, 409)
    for _ in range(2):
        assert held(post("undo", question=1)) == [1, 2, 3]
    post("answer", question=1, reply=None)
    assert [entry.reply for entry in entries.standing(project.store)] == [None]


@pytest.mark.usefixtures("stocked")
def test_a_skipped_item_goes_to_others_and_is_no_answer(post, project):
    post("next", source="ana")
    assert held(post("skip", source="ana", question=1)) == [3, 4]
    assert (held(post("next", source="ben")), n_answers(project)) == ([1, 2], 0)


@pytest.mark.usefixtures("stocked")
def test_a_second_opinion_never_goes_to_the_same_source(post, project):
    post("next", source="ana", count=1)
    post("answer", source="ana", question=1, reply=None, count=0)
    post("answer", source="ana", question=2, reply=None, count=0)
    Desk(project).restock([Question(0, "tick", ["bug"])], 2)
    assert (held(post("next", source="ana")), len(held(post("next", source="ben")))) == ([], 1)


@pytest.mark.usefixtures("stocked")
@pytest.mark.parametrize(
    "body",
    [
        {"reply": "login"},
        {"reply": True},
        {},
        {"reply": None, "question": 4},
        {"reply": None, "question": 2**70},
        {"reply": None, "added": ["nothing"]},
        {"reply": None, "seconds": -1},
        {"reply": None, "source": "a\nb"},
    ],
)
def test_a_bad_answer_is_refused_in_one_sentence(post, project, body):
    post("next")
    response = post("answer", **{"question": 1} | body)
    assert (response.status_code, type(response.json()["detail"]), n_answers(project)) == (422, str, 0)


def test_a_full_disk_refuses_the_answer_and_loses_nothing(post, project):
    def answer():
        return post("answer", question=question["id"], reply=true_reply(question))

    Desk(project).restock([Question(item, "tick", LABELS) for item in range(300)], 0)
    question, n_saved = post("next").json()["questions"][0], 0
    project.store.rows(f"PRAGMA max_page_count = {project.store.value('PRAGMA page_count')}")
    while (response := answer()).status_code == 200:
        question, n_saved = response.json()["questions"][0], n_saved + 1
    assert (response.status_code, n_answers(project)) == (503, n_saved)
    assert "Free some space" in response.json()["detail"]
    project.store.rows("PRAGMA max_page_count = 100000")
    assert (answer().status_code, n_answers(project)) == (200, n_saved + 1)


def test_a_failed_refit_is_shown_and_annotators_get_whole_lists(post, project, monkeypatch):
    Desk(project).restock([], 0)
    monkeypatch.setattr(refitting.Learner, "refit", lambda self: 1 / 0)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(refitting.time, "sleep", lambda seconds: exit())
        refitting.keep_planning(project.folder)
    assert "The refit failed: ZeroDivisionError" in client_for(project).get("/api/dashboard").json()["problem"]
    assert post("next").json()["questions"][0]["labels"] == LABELS


def test_lists_before_the_first_plan_are_held_out_on_reserved_items(post, project, monkeypatch):
    monkeypatch.setattr(desk, "_LISTS_AT_ONCE", 1000)
    for _ in range(3):
        for question in held(post("next", count=100)):
            post("answer", question=question, reply=[], count=0)
    assert set(project.answers().held_out_items.nonzero()[0]) == set(reserve(300)) != set()


def test_two_annotators_answer_until_the_tagger_is_good(post, project, monkeypatch):
    # The clock and the draws are fixed, so that every run asks the same questions.
    monkeypatch.setattr(refitting, "Learner", partial(refitting.Learner, seed=0))
    monkeypatch.setattr(refitting, "_IDLE_SECONDS", 0)
    monkeypatch.setattr(desk, "random", random.Random(0))
    monkeypatch.setattr(desk, "_LISTS_AT_ONCE", 100)
    refitter = Refitter(project)
    for turn in range(500):
        source = ["ana", "ben"][turn % 2]
        for question in post("next", source=source, count=1).json()["questions"][:1]:
            assert post(
                "answer", source=source, question=question["id"], reply=true_reply(question), seconds=4, count=1
            ).is_success
        if turn % 25 == 24:
            refitter.step()
            refitter.step()
    scores = load(project.folder / TAGGER).predict_proba(project.dataset().X)
    assert evaluate(TRUTH, scores).overall["lrap"] > 0.98
    assert predict(project.folder, [{"text": "topic1 topic3"}])[0]["labels"] in (["bug", "login"], ["login", "bug"])
    with pytest.raises(InputError, match="no item with the id 'x'"):
        predict(project.folder, [{"id": "t1"}, {"id": "x"}])
    assert project.cost.of_list(6) == pytest.approx(4, abs=0.3)

    board = client_for(project).get("/api/dashboard").json()
    assert {source["source"] for source in board["sources"]} == {"ana", "ben"}
    assert project.store.rows("SELECT item FROM standing GROUP BY item, list HAVING count(DISTINCT source) = 2")
    first = board["review"][0]
    assert post("correct", item=first["item"]["id"], labels=first["labels"], reply=True).is_success
    assert first not in client_for(project).get("/api/dashboard").json()["review"]
    assert project.answers().errors["trusted"] == "trusted"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "elsewhere.example"}, 400),
        ({"host": "localhost.elsewhere.example"}, 400),
        ({"origin": "http://elsewhere.example"}, 403),
        ({"origin": "http://localhost:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"origin": "http://localhost:8000", "sec-fetch-site": "same-origin"}, 200),
    ],
)
def test_foreign_hosts_and_cross_site_posts_are_refused(project, headers, status):
    assert client_for(project).post("/api/next", json={}, headers=headers).status_code == status


def test_large_or_deep_bodies_are_refused(project):
    client, headers = client_for(project), {"content-type": "application/json"}
    assert client.post("/api/next", content=(b" " * 2**20 for _ in range(5)), headers=headers).status_code == 413
    assert client.post("/api/next", content=b"[" * 10**6, headers=headers).status_code in (400, 422)
    assert client.post("/api/next", content=rb'{"source": "\ud800"}', headers=headers).status_code == 422


def test_off_loopback_every_route_needs_a_token_and_some_the_owners(project):
    access = Access.of("0.0.0.0", None)
    client, replaced, token = client_for(project, access), project.invite("ana"), project.invite("ana")

    def statuses(token):
        paths = client.get("/api/openapi.json").json()["paths"]
        headers = {"authorization": f"Bearer {token}"} if token else {}
        calls = ((method, path) for path, methods in paths.items() for method in methods)
        return {
            path: client.request(method, path.format(position=0), json={}, headers=headers).status_code
            for method, path in calls
        }

    assert set(statuses(None).values()) == set(statuses(replaced).values()) == {401}
    assert {path for path, status in statuses(token).items() if status == 403} == {
        "/api/dashboard",
        "/api/export",
        "/api/correct",
    }
    assert not {401, 403} & set(statuses(access.owner_token).values())
    reply = client.post("/api/next", json={"source": "trusted"}, headers={"authorization": f"Bearer {token}"})
    assert reply.json()["source"] == "ana"
    assert Access.of("127.0.0.1", "https://tags.example.org").owner_token


@pytest.mark.parametrize(
    "path", ["/api/images/0", "/api/images/..%2Fproject.sqlite", "/%2e%2e/app.py", "/project.sqlite"]
)
def test_no_file_but_the_projects_images_is_served(project, path):
    assert client_for(project).get(path).status_code in (404, 422)
