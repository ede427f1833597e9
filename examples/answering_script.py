"""A rule answers a served project's questions: python examples/answering_script.py http://127.0.0.1:8000 100

Put a call to a language model in `applies`, and it becomes a source whose error rates anyof learns.
"""

import json
import sys
import time
from urllib.request import Request, urlopen


def applies(label: str, text: str) -> bool:
    return label.casefold() in text.casefold()


def post(address: str, name: str, **body: object) -> dict:
    content = json.dumps({"source": "keyword rule", **body}).encode()
    with urlopen(Request(f"{address}/api/{name}", content, {"Content-Type": "application/json"})) as response:
        return json.load(response)


def answer(address: str, n_questions: int) -> None:
    state = post(address, "next")
    while n_questions and not state["is_finished"]:
        if not state["questions"]:
            time.sleep(0.5)
            state = post(address, "next")
            continue
        question = state["questions"][0]
        hits = [label for label in question["labels"] if applies(label, question["item"]["text"])]
        reply = {"any": bool(hits), "find": hits[0] if hits else None, "tick": hits}[question["kind"]]
        state = post(address, "answer", question=question["id"], reply=reply)
        n_questions -= 1


if __name__ == "__main__":
    answer(sys.argv[1].rstrip("/"), int(sys.argv[2]))
