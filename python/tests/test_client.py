import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Server

import samovar

COUNTS: dict[str, Any] = {"every": "month", "count": True, "rho": 0.5}


def contribute(server: Server, client: samovar.Client, *users: str) -> list[str]:
    frame, sent = pd.DataFrame({"who": users}), server.folder / "sent"
    return list(client.contribute("s", frame, user="who", sent=sent)["outcome"])


def test_only_the_pinned_server_is_accepted_and_the_simulator_only_on_request(
    server: Server,
) -> None:
    with pytest.raises(samovar.AttestationError, match="allow_simulated=True"):
        samovar.connect(server.address)
    policy, pins = server.folder / "pins.toml", server.serve("--print-policy").communicate()[0]
    policy.write_text(pins)
    with pytest.warns(samovar.UnprotectedWarning):
        client = samovar.connect(server.address, policy=policy, allow_simulated=True)
    with client:
        assert client.evidence.simulated and client.evidence.mrenclave in pins
    with pytest.raises(samovar.UnreachableError, match="closed"):
        client.list_streams()
    policy.write_text(re.sub("[0-9a-f]{64}", "0" * 64, pins))
    with pytest.raises(samovar.AttestationError, match="mrenclave"):
        samovar.connect(server.address, policy=policy, allow_simulated=True)


def test_a_stream_accounts_for_every_value(server: Server) -> None:
    with server.connect() as client:
        client.create_stream("s", owner=server.owner, capacity=3, bounds=(0, 10), rho=1e9)
        with pytest.raises(samovar.RefusedError, match="above your limit"):
            client.add("s", 1)
        added = client.add("s", [1, 50], max_rho=1e9)
        np.testing.assert_allclose(added["noisy_sum"], [1, 11], atol=0.1)
        with pytest.raises(samovar.RefusedError, match="older copy"):
            client.add("s", 1, seen=3, max_rho=1e9)
        with pytest.raises(samovar.RefusedError, match="full") as failure:
            client.add("s", [2, 3], seen=2, max_rho=1e9)
        assert failure.value.outcomes is not None
        assert list(failure.value.outcomes["outcome"]) == ["added", "full"]
        assert [(it.name, it.count) for it in client.list_streams()] == [("s", 3)]
        assert client.close_stream("s", owner=server.owner).closed
        assert client.stream("s").sum == pytest.approx(13, abs=0.1)


def test_a_series_publishes_each_key(server: Server) -> None:
    frame = pd.DataFrame({"who": range(3000), "city": ["b", "a", "a"] * 1000, "n": 4.0})
    frame.loc[0, "n"] = np.nan
    frame.index = pd.Index([5] * 3000)
    options: dict[str, Any] = {"user": "who", "by": "city", "column": "n", "missing": "skip"}
    options["sent"] = server.folder / "sent"
    design: dict[str, Any] = COUNTS | {"sum": True, "mean": True, "bounds": (0, 10), "rho": 1e10}
    with server.connect() as client:
        series = client.create_series(
            "s", owner=server.owner, keys=["b", "a"], max_rows=2, **design
        )
        assert (series.keys, series.bounds, series.rho) == (["b", "a"], (0, 10), 1e10)
        assert client.list_series() == ["s"] and client.history("s").empty
        with pytest.raises(samovar.RefusedError, match="above your limit"):
            client.contribute("s", frame, **options)
        options["max_rho"] = 1e10
        with pytest.warns(UserWarning, match="only towards the cap"):
            client.contribute("s", frame.tail(1).assign(city="c", who="stray"), **options)
        assert client.contribute("s", frame.iloc[:0], **options).empty
        outcomes = client.contribute("s", frame, **options)["outcome"]
        assert list(outcomes) == ["missing"] + ["added"] * 2999
        assert client.close_series("s", owner=server.owner).closed
        last = client.history("s", whole=True).tail(2)
        assert list(last["key"]) == ["b", "a"] and list(last["running_count"]) == [999, 2000]
        np.testing.assert_allclose(last["running_mean"], [4, 4], atol=0.01)
        client.close_series("s", owner=server.owner, remove=True)
        assert client.list_series() == []


def test_the_cap_holds_after_the_host_restores_an_old_copy(server: Server) -> None:
    with server.connect() as client:
        client.create_series("s", owner=server.owner, max_rows=2, **COUNTS)
    server.stop()
    shutil.copytree(server.data, server.folder / "old")
    for expected in (["added", "added", "over_the_cap"], ["over_the_cap"] * 3):
        shutil.rmtree(server.data)
        shutil.copytree(server.folder / "old", server.data)
        server.start()
        with server.connect() as client:
            assert contribute(server, client, "ann", "ann", "ann") == expected
        server.stop()
    server.start()


@pytest.mark.parametrize("end", [Server.stop, Server.kill])
def test_rows_outlive_the_server(server: Server, end: Any) -> None:
    with server.connect() as client:
        client.create_series("s", owner=server.owner, max_rows=2, **COUNTS)
        contribute(server, client, *map(str, range(1000)))
    end(server)
    server.start()
    with server.connect() as client:
        contribute(server, client, *map(str, range(500)))
        client.close_series("s", owner=server.owner)
        last = client.history("s").iloc[-1]
    assert abs(last["running_count"] - 1500) < 8 * last["running_count_std_error"] < 400


def test_contributors_who_share_a_file_take_turns(server: Server) -> None:
    with server.connect() as client, ThreadPoolExecutor(4) as pool:
        client.create_series("s", owner=server.owner, max_rows=6, **COUNTS)
        outcomes = pool.map(lambda _: contribute(server, client, "ann")[0], range(8))
        assert sorted(outcomes) == ["added"] * 6 + ["over_the_cap"] * 2


def test_a_rejected_row_is_not_counted(server: Server) -> None:
    with server.connect() as client:
        client.create_series("s", owner=server.owner, max_rows=2, **COUNTS)
    server.stop()
    shutil.copytree(server.data, server.folder / "open")
    server.start()
    with server.connect() as client:
        client.close_series("s", owner=server.owner)
        with pytest.raises(samovar.RefusedError, match="closed") as failure:
            contribute(server, client, "ann", "ann")
    assert failure.value.outcomes is not None
    assert list(failure.value.outcomes["outcome"]) == ["not_added"] * 2
    server.stop()
    shutil.rmtree(server.data)
    shutil.move(server.folder / "open", server.data)
    server.start()
    with server.connect() as client:
        assert contribute(server, client, "ann", "ann") == ["added"] * 2


def test_nothing_is_sent_without_a_token_or_a_usable_file(server: Server) -> None:
    with server.connect(with_token=False) as client:
        client.create_series("s", owner=server.owner, max_rows=1, **COUNTS)
        with pytest.raises(ValueError, match="token"):
            contribute(server, client, "ann")
    with server.connect() as client:
        (server.folder / "sent").write_text("some other file, which must not be replaced")
        with pytest.raises(OSError, match="cannot keep the counts"):
            contribute(server, client, "ann")
        (server.folder / "sent").unlink()
        assert contribute(server, client, "ann") == ["added"]
