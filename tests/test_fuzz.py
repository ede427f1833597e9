"""Damaged files are either read or refused in words. Each is a valid one after a few seeded mutations."""

import json
import os
import random
import warnings
from contextlib import suppress

import numpy as np
import pytest
from safetensors.numpy import load_file

from anyof import Tagger, load
from anyof.data import read_dataset, read_taxonomy
from anyof.errors import AnyofError
from anyof.estimators import model_file

N_TRIES = int(os.environ.get("FUZZ_TRIES", 120))
PIECES = [
    *"\"',;|\n\r\t {}[]()?%@:=-\\\0é",
    "1e999",
    "-1",
    "9" * 30,
    "nan",
    "null",
    "true",
    "[]",
    "{}",
    "(none)",
    "(all)",
]
ITEMS = {
    "a.csv": 'id,text,labels,source\n1,"a, b",x|y,ana\n2,c,(none),ben\n3,d,"[""x""]",ana\n',
    "b.csv": "id;size;kind;labels;shown\n1;1,5;u;x;x|y\n2;1.200,5;v;;(all)\n",
    "c.jsonl": '{"id": 1, "v": [1, 2], "labels": ["x"]}\n{"id": "b", "v": [3, 4.5], "labels": []}\n',
    "d.arff": "@relation 'r: -C 1'\n@attribute x {0,1}\n@attribute 'a b' numeric\n@attribute c {u,v}\n"
    "@data\n1,2.5,u\n?,?,v\n",
    "e.arff": "@relation 'r: -C -1'\n@attribute a numeric\n@attribute x {0,1}\n@data\n{0 2,1 1}\n{}\n",
    "f.svm": "2 3 4\n0,3 1:0.5 2:1\n1 0:2\n",
}
DONE = '"lead_time": 2, "result": [{"from_name": "t", "type": "choices", "value": {"choices": ["bug"]}}]'
EXPORTS = {
    "studio.json": f'[{{"data": {{"text": "a", "options": [{{"value": "bug"}}]}}, "annotations": [{{{DONE}}}]}}]',
    "studio.csv": 'annotation_id,annotator,id,item_id,tags\n1,1,5,t1,"{""choices"":[""bug""]}"\n',
    "prodigy.jsonl": '{"text": "a", "options": [{"id": "bug"}], "accept": ["bug"], "answer": "accept", '
    '"_timestamp": 1}\n',
    "argilla.json": '[{"id": "t1", "status": "completed", "fields": {}, "responses": {"t": [{"value": ["bug"]}]}}]',
    "doccano.jsonl": '{"text": "a", "label": ["bug"]}\n',
    "lines.txt": "__label__bug a b\n",
    "sheet.csv": "id,question,labels,answer,kind,chosen_by\nt1,q,bug|login,login,find,planner\nt2,q,bug,yes,any,\n",
    "export.csv": "id,labels,answer,shown,kind,listed,seconds\nt1,bug,,login|bug,find,login|bug|café,1\n"
    "t2,bug,no,,any,,\n",
}


def mutants(text, seed):
    rng = random.Random(seed)
    for _ in range(N_TRIES):
        mutant = text
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(mutant) + 1)
            end = start + rng.choice([0, 1, 1, 3, 12])
            mutant = mutant[:start] + rng.choice([rng.choice(PIECES), "", 2 * mutant[start:end]]) + mutant[end:]
        yield mutant


def outcomes(read, contents):
    """Whether each was read. Anything but an AnyofError fails the test."""
    results = []
    for content in contents:
        results.append(False)
        with suppress(AnyofError), warnings.catch_warnings(action="ignore"):
            try:
                read(content)
            except Exception as error:
                error.add_note(repr(content)[:600])
                raise
            results[-1] = True
    return set(results)


@pytest.mark.parametrize("name", ITEMS)
def test_item_files(name, write):
    assert outcomes(lambda text: read_dataset(write(name, text)), [ITEMS[name], *mutants(ITEMS[name], name)]) == {
        True,
        False,
    }


def test_label_files(write):
    contents = mutants("label,parent,description\na,b,x\nb,c,\nd,,y\n", 0)
    assert outcomes(lambda text: read_taxonomy(write("labels.csv", text)), contents) == {True, False}


@pytest.mark.parametrize("name", EXPORTS)
def test_imports(name, write, project):
    assert outcomes(
        lambda text: project.import_file(write(name, text)), [EXPORTS[name], *mutants(EXPORTS[name], name)]
    ) == {True, False}
    assert project.answers().answered.any()


def test_model_files_whose_checksum_is_right(tmp_path):
    texts, path, rng = [f"word{n % 3} other{n}" for n in range(30)], tmp_path / "t.anyof", random.Random(0)
    Tagger("kernel", random_state=0).fit(texts, np.eye(3)[np.arange(30) % 3]).save(path)
    arrays = load_file(path)

    def changed(node):
        if not node or not isinstance(node, dict | list) or rng.random() < 0.1:
            return rng.choice([None, -1, 10**12, "x", [], {"array": rng.choice(list(arrays))}, {"dict": {}}])
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node = node.copy()
        node[key] = changed(node[key])
        return node

    def read(tree):
        model_file.write_arrays(path, arrays | {"tree": np.frombuffer(json.dumps(tree).encode(), np.uint8)})
        assert load(path).predict(texts[:2]).shape == (2, 3)

    tree = json.loads(arrays["tree"].tobytes())
    assert outcomes(read, [tree, *(changed(tree) for _ in range(2 * N_TRIES))]) == {True, False}
