import socket
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import planted

from anyof import Answers, Tagger, load
from anyof.data import write_answers
from anyof.errors import InputError
from anyof.study import blind_groups

X, Y = planted(401, n_labels=6)


def test_two_processes_give_the_result_of_one(anyof, tmp_path):
    answers = blind_groups(Y, n_groups=2, size=2, random_state=0)
    answers += Answers.from_matrix(np.where(np.arange(401)[:, None] < 50, Y, np.nan))
    np.save("items.npy", X)
    write_answers(answers, "answers.csv")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = "fit items.npy answers.csv --features raw --C 0.5 --threshold 0.5 --device cpu -o"
    torchrun = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port} -m anyof"
    subprocess.run([sys.executable, *f"{torchrun} {command} two.anyof".split()], check=True, timeout=200)
    assert not anyof(f"{command} one.anyof").error
    assert_allclose(load("two.anyof").predict_proba(X), load("one.anyof").predict_proba(X), atol=2e-3)


def test_without_torchrun_it_is_refused():
    with pytest.raises(InputError, match="torchrun"):
        Tagger(distributed=True).fit(X, Y)
